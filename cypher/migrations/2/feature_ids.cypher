// Format 1 had a feature's id only as the end of its key, `model/NAME/feature/ID`, in which NAME has no slash.
MATCH (f:Feature:Synsight)
SET f.id = substring(f.key, size('model/' + split(f.key, '/')[1] + '/feature/'))
