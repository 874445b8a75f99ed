// For each sense: does something in $scope go by its word, and how many of its nearest kinds are in use there?
UNWIND $senses AS sense
MATCH (synset:Synsight {key: 'synset/' + sense.id})
RETURN sense.id AS id,
       EXISTS {
         // A class's name may go on with synonyms or a note, as in `crane, Grus` or `crane (bird)`.
         (synset)<-[:MEANS]-(user:Synsight&!Staged&!Retired)
         WHERE user.key STARTS WITH $scope
           AND toLower(replace(split(user.name, [' (', ', '])[0], '_', ' ')) = sense.word
       } OR EXISTS {
         (synset)<-[:DETECTS {rank: 1}]-(f:Feature&Synsight)
         WHERE f.key STARTS WITH $scope AND sense.word IN [toLower(synset.name), toLower(f.name)]
       } OR EXISTS {
         (synset)<-[:SHOWS {name: sense.word}]-(image:Image) WHERE image.key STARTS WITH $scope
       } AS named,
       COUNT {
         MATCH (synset)<-[:IS_A*0..]-(kind:Concept&Synsight)
         WITH DISTINCT kind LIMIT 1000
         WITH kind WHERE EXISTS {
           (kind)<-[:MEANS|DETECTS|SHOWS]-(user:Synsight&!Staged&!Retired) WHERE user.key STARTS WITH $scope
         }
         RETURN kind
       } AS uses
