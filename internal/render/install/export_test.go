package install

var OtherInstallerKinds = otherInstallerKinds
