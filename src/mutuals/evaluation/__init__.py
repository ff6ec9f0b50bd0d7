"""Measures each score on hidden friendships. The split and the measures are the SQL of models/evaluation."""
