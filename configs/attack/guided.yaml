name: guided
