CREATE VECTOR INDEX <property>_<label> IF NOT EXISTS FOR (n:<label>) ON n.<property>
OPTIONS {indexConfig: {`vector.dimensions`: <width>, `vector.similarity_function`: '<similarity>'}}
