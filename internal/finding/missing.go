package finding

// Missing words a reference to an object that the cluster does not hold. It is an error, unless mayAppear says why the
// object may be there when it is needed. It is then a warning with a blocking gap.
func Missing(code Code, object Object, mayAppear string) (Finding, []Gap) {
	found := Finding{Code: code, Missing: Reference{Object: object}}
	if mayAppear == "" {
		found.Severity, found.Message = Error, object.String()+" does not exist"
		return found, nil
	}
	found.Severity, found.Message = Warning, object.String()+" is needed, and may not exist"
	return found, []Gap{{Code: NotRead, Subject: object, What: object.String(), Why: mayAppear, Blocking: true}}
}
