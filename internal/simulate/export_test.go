package simulate

// KeepAwake has every workload admitted again after every step.
func (s *Simulation) KeepAwake() { s.sleepless = true }
