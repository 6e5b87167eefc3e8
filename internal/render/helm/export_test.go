package helm

var FlagLayers = flagLayers
