// The data sets, with how many images, classes and objects each has.
MATCH (d:Dataset:Synsight)
WITH d, COLLECT {
  MATCH (label:Synsight&(Class|Object))
  // A label belongs to one data set, so its first image tells which.
  CALL (label) { MATCH (label)<-[:LABELLED|CONTAINS]-()-[:IN]->(own:Dataset&Synsight) RETURN own LIMIT 1 }
  WITH label WHERE own = d RETURN label
} AS labels
RETURN d.name AS dataset, COUNT { (d)<-[:IN]-(:Image&Synsight) } AS images,
       size([n IN labels WHERE n:Class]) AS classes, size([n IN labels WHERE n:Object]) AS objects, d.root AS root
ORDER BY dataset
