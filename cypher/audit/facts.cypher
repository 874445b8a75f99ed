// What ConceptNet says these words have, hold, or are found at: the other term's name, and the synset that it means.
UNWIND $words AS word
MATCH (t:Concept {name: word}) WHERE t:Term:Synsight
CALL (t) {
  MATCH (t)-[:HAS_A|MADE_OF]->(other:Term) RETURN 'has' AS link, other
  UNION
  MATCH (t)<-[:PART_OF]-(other:Term) RETURN 'has' AS link, other
  UNION
  MATCH (t)<-[:AT_LOCATION]-(other:Term) RETURN 'holds' AS link, other
  UNION
  MATCH (t)-[:AT_LOCATION]->(other:Term) RETURN 'at' AS link, other
}
RETURN collect([word, link, [other.name] + [(other)-[:MEANS]->(s:Synset) | s.id]]) AS rows
