package advice

func forAudit(error) string { return "" }
