package redact

import "sync"

// stages is compiled when it is first needed, which most checks never do.
var stages = sync.OnceValue(func() Table { return Compile(stageReads...) })

// stageReads is all the text that willrun's own code reads of a cluster's objects. Rules, profiles and policies add to it.
// Numbers, quantities, times and enumerations of Kubernetes' own types need no entry, and nor do switches.
var stageReads = []Read{
	{By: "every stage", As: Names, Fields: []string{
		"*.{name,*Name,*Names,namespace,*Namespace,namespaces,kind,apiVersion,apiGroup,group,resource,resourceVersion,fieldPath}",
		"ObjectMeta.{labels,finalizers}", "LabelSelector.matchLabels", "*Requirement.{key,values}", "*Spec.{selector,nodeSelector}",
		"*{Taint,Toleration}.{key,value}", "Scheduling.nodeSelector", "TopologyConstraint.key",
		"{PodAffinityTerm,TopologySpreadConstraint}.{topologyKey,matchLabelKeys,mismatchLabelKeys}",
	}},
	{By: "admission and the kubelet's checks, of pods", As: Names, Fields: []string{
		"{Container,EphemeralContainerCommon}.image", "ImageVolumeSource.reference", "ContainerPort.hostIP", "EnvFromSource.prefix",
		"*KeySelector.{key,path}", "KeyToPath.{key,path}", "DownwardAPIVolumeFile.path", "*Projection.{path,*Path,keyType}",
		"VolumeMount.{mountPath,subPath,subPathExpr}", "VolumeDevice.devicePath", "ResourceClaim.request",
		"PodSpec.{hostname,hostnameOverride,subdomain,serviceAccount}", "HostAlias.{ip,hostnames}", "PodDNSConfig.{nameservers,searches}",
		"SELinuxOptions.*", "*Profile.localhostProfile", "RuntimeClass.handler",
		"CronJobSpec.{schedule,timeZone}", "JobSpec.managedBy", "SuccessPolicyRule.succeededIndexes",
	}},
	{By: "volume binding, and the validation of volumes", As: Names, Fields: []string{
		"*VolumeSource.{driver,fsType,volumeID,pdID,diskURI,volumePath," +
			"datasetUUID,targetWWNs,wwids,iqn,targetPortal,portals,monitors,registry}",
		"{HostPath,Local,NFS}VolumeSource.{path,server}", "RBD*VolumeSource.{image,pool}", "StorageClass.provisioner",
		"VolumeAttachmentSpec.attacher", "CSINodeDriver.topologyKeys",
	}},
	{By: "the scheduler", As: Names, Fields: []string{
		"NodeSpec.{podCIDR,podCIDRs,providerID}", "NodeAddress.address", "NodeStatus.declaredFeatures", "ContainerImage.names",
		"NodeSystemInfo.{architecture,operatingSystem,osImage,*Version}",
		"{*Device*,ResourceSliceSpec}.{driver,pool,device,request,requests,counterSet,binding*Conditions}",
		"DeviceAttribute.*", "AllocatedDeviceStatus.shareID", "NodeAllocatableResourceClaimStatus.containers",
	}},
	{By: "the checks of Services, webhooks and rights", As: Names, Fields: []string{
		"ServiceSpec.{clusterIP,clusterIPs,externalIPs,loadBalancer*,trafficDistribution}", "ServiceCIDRSpec.cidrs", "IPBlock.*",
		"*Port.appProtocol", "Endpoint.{addresses,hostname,zone}", "{EndpointAddress,PodIP,HostIP,*LoadBalancerIngress}.{ip,hostname}",
		"PodStatus.{podIP,hostIP}", "IngressRule.host", "IngressTLS.hosts", "IngressClassSpec.controller", "APIServiceSpec.version",
		"*Rule.{apiGroups,apiVersions,resources,verbs,nonResourceURLs}", "*.{admission,conversion}ReviewVersions",
	}},
	{By: "why and wait", As: Names, Fields: []string{
		"ContainerStatus.{image,imageID}", "StatefulSetStatus.*Revision", "JobStatus.*Indexes", "Event.{type,reporting*}", "EventSource.*",
		"*Condition.type", ".status.conditions.{type,status,*Time,observedGeneration}", ".status.observedGeneration",
		".status.{parents,ancestors,listeners}.conditions.{type,status,*Time}",
	}},
	{By: "the validation of custom resources, and admission policies", As: Code, Fields: []string{
		"CustomResourceDefinitionNames.*", "CustomResourceDefinitionStatus.storedVersions", "CustomResourceSubresourceScale.*",
		"CustomResourceColumnDefinition.{type,format,jsonPath}", "SelectableField.jsonPath", "ValidationRule.*",
		"JSONSchemaProps.{type,format,pattern,required,enum,x-kubernetes-*}",
		"{Validation,Variable,MatchCondition,AuditAnnotation,CELDeviceSelector}.*",
	}},
	{By: "defaulting and mutation", As: Settings, Fields: []string{"JSONSchemaProps.default", "{ApplyConfiguration,JSONPatch}.expression"}},
	{By: "why and wait", Only: []string{`^\w+$`}, Fields: []string{
		"*.reason", ".status.conditions.reason", ".status.{parents,ancestors,listeners}.conditions.reason", ".status.health.status",
	}},
	{By: "why", Fields: []string{".status.{phase,state}"}, Only: []string{`^(?i:failed|failure|error|degraded)$`}},
	{By: "why and wait", Fields: []string{"*.message", ".status.conditions.message"}, Only: phrases},

	{By: "Kubernetes' controllers, admission plugins and validation", Fields: annotations(
		"{storageclass,storageclass.beta,ingressclass}.kubernetes.io/is-default-class", "pv.kubernetes.io/*",
		"volume{,.beta}.kubernetes.io/{storage-class,storage-provisioner,selected-node}", "storage.alpha.kubernetes.io/migrated-plugins",
		"scheduler.alpha.kubernetes.io/*", "{,container.}seccomp.security.alpha.kubernetes.io/*",
		"container.apparmor.security.beta.kubernetes.io/*",
		"kubernetes.io/{config.source,service-account.name,service-account.uid,ingress.class,*gress-bandwidth}",
		"controller.kubernetes.io/pod-deletion-cost", "deployment.kubernetes.io/*", "deprecated.daemonset.template.generation",
		"batch.kubernetes.io/*", "kubectl.kubernetes.io/restartedAt", "api-approved.kubernetes.io", "resource.kubernetes.io/*",
		"service.kubernetes.io/topology-*", "service.beta.kubernetes.io/load-balancer-source-ranges",
	)},
	{By: "the installers", Fields: annotations(
		"meta.helm.sh/release-{name,namespace}", "helm.sh/{hook,hook-weight,hook-delete-policy,resource-policy}",
		"argocd.argoproj.io/{hook,hook-delete-policy,sync-wave,sync-options,tracking-id}",
		"kustomize.toolkit.fluxcd.io/{prune,ssa,force,reconcile}", "fluxcd.controlplane.io/{prune,force,reconcile}",
	)},
	{By: "OpenShift's constraints", Fields: annotations("openshift.io/{scc,required-scc,sa.scc.*}")},
	{By: "OpenShift's constraints", Kinds: []string{"SecurityContextConstraints.security.openshift.io"}, As: Names, Fields: []string{".*"}},
	{By: "Azure Policy", Fields: annotations("azure-policy-*-id", "metadata.gatekeeper.sh/requires-sync-data")},

	{By: "the cluster autoscaler", Kinds: []string{"ConfigMap"}, Object: "kube-system/cluster-autoscaler-status",
		Fields: []string{"ConfigMap.data[status]"}, Only: []string{
			`(cloudProviderTarget|m..Size)[=:] ?\d+`, `(?i:(status|scaleUp|health): +(Backoff|Unhealthy))`,
		}},
	{By: "the cluster autoscaler", Fields: []string{"Container.args[{expendable-pods-priority-cutoff,max-nodes-total}]"}},
	{By: "Karpenter's pools", Kinds: []string{"NodePool.karpenter.sh", "Provisioner.karpenter.sh"}, As: Names, Fields: []string{
		".spec{,.template.spec}.{requirements,taints,startupTaints,nodeClassRef,providerRef}", ".spec{,.template.metadata}.labels",
		".spec.{limits,weight,replicas}", ".status.resources",
	}},

	{By: "Gatekeeper", Fields: Entries("Container.args", []string{
		"operation", "exempt-namespace{,-prefix,-suffix}", "{,experimental-}enable-k8s-native-validation",
		"enable-{generator-resource-expansion,referential-rules}", "disable-opa-builtin",
	})},
	{By: "Gatekeeper", Image: "gatekeeper", Fields: []string{"Container.args[audit-chunk-size]"}},
	{By: "Gatekeeper", Kinds: []string{"*.templates.gatekeeper.sh"}, As: Code, Fields: []string{".spec"}},
	{By: "Gatekeeper", Kinds: []string{"*.constraints.gatekeeper.sh", "*.mutations.gatekeeper.sh"}, As: Names, Fields: []string{
		".spec.{match,applyTo,location,enforcementAction,scopedEnforcementActions}", ".spec.parameters.{pathTests,operation}",
		".spec.parameters.assign.{fromMetadata,externalData}", ".status.{totalViolations,auditTimestamp}",
	}},
	{By: "Gatekeeper", Kinds: []string{"*.constraints.gatekeeper.sh"}, As: Settings, Fields: []string{".spec"}},
	{By: "Gatekeeper", Kinds: []string{"*.config.gatekeeper.sh", "*.syncset.gatekeeper.sh", "*.expansion.gatekeeper.sh"}, As: Names,
		Fields: []string{".spec"}},

	{By: "Kyverno", Fields: append(annotations("pod-policies.kyverno.io/autogen-controllers", "policies.kyverno.io/{category,severity}"),
		"Container.args[{enablePolicyException,exceptionNamespace}]")},
	{By: "Kyverno", Kinds: kyvernoKinds, As: Code, Fields: []string{
		".spec.rules.{name,match,exclude,preconditions,celPreconditions}", ".spec.rules.validate.{message,pattern,anyPattern,deny}",
		".spec.{matchConstraints,matchConditions}",
	}},
	{By: "Kyverno", Kinds: kyvernoKinds, Fields: []string{".spec.generate"}, Only: []string{`(?i:ResourceQuota|LimitRange)s?`}},
	{By: "Kyverno", Kinds: kyvernoKinds, Fields: []string{".spec"}, Except: []string{
		".spec.rules.generate{,.foreach}.data", ".spec.rules{,.*.foreach}.context.apiCall.{data,service}",
	}},

	{By: "Flux's sources", Kinds: []string{"*.source.toolkit.fluxcd.io"}, Fields: []string{
		".spec.{url,ref,type,ignore,include,sparseCheckout,layerSelector,chart,version,sourceRef,valuesFiles}",
	}},
	{By: "Flux's sources", Kinds: []string{"ArtifactGenerator.source.extensions.fluxcd.io"}, Fields: []string{".spec.{sources,artifacts}"}},
	{By: "Flux's controllers", Image: "(kustomize|helm)-controller|flux-operator", Fields: Entries("Container.args", []string{
		"feature-gates", "no-cross-namespace-refs", "no-remote-bases", "default-service-account", "watch-all-namespaces",
		"watch-label-selector", "override-manager", "custom-apply-stage-kinds",
	})},
	{By: "Flux's pruning", Kinds: []string{"*.kustomize.toolkit.fluxcd.io", "*.helm.toolkit.fluxcd.io", "ResourceSet.fluxcd.*"}, As: Names,
		Fields: []string{".status.{inventory,storageNamespace}", ".status.history.{name,namespace,chartName}", ".spec.deletionPolicy"}},

	{By: "Argo CD's projects", Kinds: []string{"AppProject.argoproj.io"}, As: Names, Fields: []string{
		".spec.{sourceRepos,sourceNamespaces,destinations,destinationServiceAccounts,*Whitelist,*Blacklist}",
		".spec.syncWindows.{kind,schedule,duration,timeZone,applications,namespaces,clusters}",
	}},
	{By: "Argo CD's pruning", Kinds: []string{"Application.argoproj.io", "ApplicationSet.argoproj.io"}, As: Names, Fields: []string{
		".status.resources.{group,kind,namespace,name,syncWave}", ".spec.syncPolicy.syncOptions",
	}},
	{By: "Argo CD's settings", Kinds: []string{"ConfigMap"}, Object: "*/argocd-cm", As: Names, Fields: Entries("ConfigMap.data", []string{
		"resource.{ex,in}clusions", "resource.customizations{,.ignoreDifferences.*}", "globalProjects", "cluster.inClusterEnabled",
		"application.{instanceLabelKey,resourceTrackingMethod,sync.impersonation.*}", "kustomize.buildOptions", "*.enable",
	})},

	{By: "cis", Kinds: []string{"ClusterInfraAssessmentReport.aquasecurity.github.io"},
		Fields: append(annotations("trivy-operator.resource.name"), ".report.checks.{checkID,title,remediation}")},
}

var kyvernoKinds = []string{"*Policy.*kyverno.io", "PolicyException.*kyverno.io"}

func annotations(keys ...string) []string { return Entries("ObjectMeta.annotations", keys) }

// Entries returns the patterns of some keys of a field.
func Entries(field string, keys []string) (patterns []string) {
	for _, key := range keys {
		patterns = append(patterns, field+"["+key+"]")
	}
	return patterns
}
