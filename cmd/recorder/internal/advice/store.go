package advice

func forStore(error) string { return "" }
