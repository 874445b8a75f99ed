// For each sense: does a label, output or feature go by its word, and how many of its nearest kinds are in use?
UNWIND $senses AS sense
MATCH (synset:Synsight {key: 'synset/' + sense.id})
RETURN sense.id AS id,
       EXISTS {
         (synset)<-[:MEANS|DETECTS]-(user:Synsight&(Object|Class|Output|Feature))
         WHERE toLower(replace(user.name, '_', ' ')) = sense.word
       } AS named,
       COUNT {
         MATCH (synset)<-[:IS_A*0..]-(kind)
         WITH DISTINCT kind LIMIT 1000
         WITH kind WHERE EXISTS { (kind)<-[:MEANS|DETECTS]-(:Synsight&(Object|Class|Output|Feature)) }
         RETURN kind
       } AS uses
