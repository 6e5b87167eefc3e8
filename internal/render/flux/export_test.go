package flux

var FieldsByKind = fieldsByKind
