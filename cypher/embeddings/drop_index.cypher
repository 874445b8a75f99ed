DROP INDEX <property>_<label> IF EXISTS
