// Package operators holds profiles against their real operators. docs/contributing/proving-profiles.md describes it.
package operators
