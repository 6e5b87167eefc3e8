package scrub

// ordinary are words that protect nothing as a password, and that a report cannot do without.
var ordinary = func() Words {
	words := Words{}
	words.Add(`
		true false null none yes no on off enabled disabled default redacted willrun
		admin root user username guest test demo example local localhost public private system password passwd pass secret secrets token
		key keys value values name names data file files path host port type mode auth login config configuration
		error errors warning warnings info debug warn deny dryrun audit allow always never ready unknown blocked partial runs
		failed passed complete idle running pending required optional missing invalid found exist exists
		the a an and or of in to is it not for with from that this than then there which when where will would does have must cannot
		only none more some each every other after before without create update delete apply change check make give take use read write
		kubernetes k8s cluster clusters namespace namespaces node nodes pod pods container containers image images volume volumes
		chart charts release helm flux argocd template templates policy service account metadata spec status labels annotations
		resources requests limits memory cpu storage network security context selector tolerations replicas version master worker
		http https oci git svc com org net io www github docker registry yaml json latest main linux windows
		restricted baseline privileged privilege escalation capabilities profile runtime operator equal effect schedule execute standard
		deployment daemonset statefulset replicaset cronjob configmap application kustomization ingress quota priority class claim`)
	return words
}()
