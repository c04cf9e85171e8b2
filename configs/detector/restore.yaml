name: restore
