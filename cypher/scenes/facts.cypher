// What these synsets and words have, are made of, hold and look like.
CALL () {
  UNWIND $keys AS key
  MATCH (:Synsight {key: key})-[:HAS_PART*1..2]->(part:Synset)
  RETURN 'part' AS link, part.name AS name
  UNION
  UNWIND $words AS word
  MATCH (t:Concept {name: word}) WHERE t:Term:Synsight
  CALL (t) {
    MATCH (t)-[:HAS_A]->(other:Term) RETURN 'part' AS link, other
    UNION
    MATCH (t)<-[:PART_OF]-(other:Term) RETURN 'part' AS link, other
    UNION
    MATCH (t)-[:MADE_OF|HAS_PROPERTY]->(other:Term) RETURN 'property' AS link, other
    UNION
    MATCH (t)<-[:AT_LOCATION]-(other:Term) RETURN 'contents' AS link, other
  }
  RETURN link, other.name AS name
}
RETURN link, name ORDER BY link, name
