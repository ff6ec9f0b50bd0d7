-- One row per accepted request: the table that mutuals reads.
select
    requester.member_uuid as requester_uuid,
    accepter.member_uuid as accepter_uuid
from {{ ref('requests') }} as requests
inner join {{ ref('members') }} as requester on requests.requester = requester.handle
inner join {{ ref('members') }} as accepter on requests.accepter = accepter.handle
where requests.status = 'accepted'
