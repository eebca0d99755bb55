package catalog

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

//go:embed data
var data embed.FS

// entries holds the channels of each operator, by the operator's name. The one that serves the most comes first.
var entries = sync.OnceValue(func() [][]*Operator {
	var all [][]*Operator
	names, _ := fs.Glob(data, "data/*.json") // the pattern is valid
	for _, name := range names {
		text, _ := data.ReadFile(name) // it was just listed
		var channels []*Operator
		if err := json.Unmarshal(text, &channels); err != nil {
			panic(fmt.Sprintf("the catalog's %s is damaged: %v", name, err))
		}
		all = append(all, channels)
	}
	return all
})

// Operators lists the catalog by name. An operator with several channels stands for the one that serves the most.
func Operators() []*Operator {
	var operators []*Operator
	for _, channels := range entries() {
		operators = append(operators, channels[0])
	}
	return operators
}

// Find returns the named operator, or an UnknownOperatorError.
func Find(name string) (*Operator, error) {
	operators := Operators()
	at := slices.IndexFunc(operators, func(o *Operator) bool { return strings.EqualFold(o.Name, name) })
	if at < 0 {
		return nil, &UnknownOperatorError{Name: name, Near: nearNames(name)}
	}
	return operators[at], nil
}

// Channels returns every entry of the operator's name.
func (o *Operator) Channels() []*Operator {
	for _, channels := range entries() {
		if channels[0].Name == o.Name {
			return channels
		}
	}
	return []*Operator{o}
}
