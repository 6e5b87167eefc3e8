package finding

// Pool is a group of nodes that are made alike.
type Pool struct {
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"`
}
