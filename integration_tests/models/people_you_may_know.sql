-- One row per member and suggestion: a model of the app that builds on one of the package.
select
    viewer.handle,
    candidate.handle as suggested_handle,
    recommendations.rank,
    recommendations.mutual_friend_count
from {{ ref('mutuals', 'recommendations') }} as recommendations
inner join {{ ref('members') }} as viewer on recommendations.user_id = viewer.member_uuid
inner join {{ ref('members') }} as candidate on recommendations.candidate_id = candidate.member_uuid
