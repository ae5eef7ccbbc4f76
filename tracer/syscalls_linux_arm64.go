package tracer

// legacyCalls is empty: arm64 has only the forms that take a folder descriptor.
var legacyCalls map[int]call
