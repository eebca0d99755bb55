package advice

func forCluster(error) string { return "" }
