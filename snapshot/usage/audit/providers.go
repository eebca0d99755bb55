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

// providerMember reads one member of a provider's record. No two providers give a
// key different meanings, so the keys alone tell the shape, in whatever order they come.
func (p *parser) providerMember(key []byte, e *event) {
	if !p.eksMember(key, e) && !p.gkeMember(key, e) && !p.aksMember(key, e) {
		p.skip()
	}
}

func (p *parser) eksMember(key []byte, e *event) bool {
	switch string(key) {
	case "message", "@message":
		e.shape, e.wrapped = cloudWatchShape, p.text()
	case "logGroup", "@log":
		e.cluster = p.text()
	case "owner":
		e.account = p.text()
	case "logEvents":
		// A delivery is small and read whole, because its log group may follow its events.
		e.delivery = true
		for more := p.enter('['); more; more = p.more(']') {
			p.peek()
			start := p.at
			p.entry = event{shape: firehoseShape, wrapped: p.field("message")}
			p.emit(&p.entry, start)
		}
	default:
		return false
	}
	return true
}

func (p *parser) aksMember(key []byte, e *event) bool {
	switch string(key) {
	case "properties":
		p.column(e, (*parser).aksProperty)
	case "log_s":
		e.shape, e.wrapped = aksRowShape, p.text()
	case "resourceId", "ResourceId", "_ResourceId":
		e.cluster = p.text()
	case "category", "Category", "Type":
		log := p.text()
		e.writeLog = e.writeLog || string(log) == "kube-audit-admin" || string(log) == "AKSAuditAdmin"
	case "AuditId":
		e.shape, e.id = aksRowShape, p.text()
	case "Stage":
		e.stage = p.text()
	case "Verb":
		e.verb = p.text()
	case "UserAgent":
		e.agent = p.text()
	case "RequestReceivedTime":
		e.received = p.text()
	case "StageReceivedTime":
		e.staged = p.text()
	case "User":
		p.column(e, (*parser).userMember)
	case "ObjectRef":
		p.column(e, (*parser).objectMember)
	case "ResponseStatus":
		p.column(e, (*parser).statusMember)
	case "Annotations":
		p.column(e, (*parser).annotation)
	default:
		return false
	}
	return true
}

func (p *parser) aksProperty(key []byte, e *event) {
	if text := p.text(); string(key) == "log" {
		e.shape, e.wrapped = aksRecordShape, text
	}
}

// column reads an object that Azure's tools render either as itself or as a string.
// They spell a missing one "" or "None".
func (p *parser) column(e *event, member memberReader) {
	if p.peek() != '"' {
		p.object(e, member)
	} else if text := p.text(); len(text) > 0 && text[0] == '{' {
		if why := p.within(text, func() { p.object(e, member) }); why != "" {
			e.fault = why
		}
	}
}
