# If a setting that it fixes is given, this becomes `cascade`.
name: standard
