// Count the rows of a user's query, up to $_most, without sending them.
CALL () {
<query>
}
WITH 1 AS one LIMIT $_most
RETURN count(*) AS rows
