package audit

// shapes is a set of the forms that logs come in.
type shapes uint16

const (
	plainShape shapes = 1 << iota
	eventListShape
	cloudWatchShape
	s3ExportShape
	firehoseShape
	gkeShape
	aksRecordShape
	aksRowShape
	nodeLogShape
)

func (s shapes) names() []string {
	var names []string
	for i, name := range [...]string{
		"kube-apiserver log", "EventList", "EKS CloudWatch query", "EKS S3 export", "EKS Firehose delivery",
		"GKE Cloud Logging", "AKS diagnostic records", "AKS Log Analytics rows", "OpenShift node logs",
	} {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
