package advice

func forFiles(error) string { return "" }
