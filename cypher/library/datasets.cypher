// The data sets, with how many images, classes and objects each has.
MATCH (d:Dataset) WHERE d:Synsight
RETURN d.name AS dataset, COUNT { (d)<-[:IN]-(:Image:Synsight) } AS images,
       COUNT { MATCH (n:Synsight) WHERE n.key STARTS WITH d.key + 'class/' AND n:Class } AS classes,
       COUNT { MATCH (n:Synsight) WHERE n.key STARTS WITH d.key + 'object/' AND n:Object } AS objects,
       d.root AS root
ORDER BY dataset
