package slacksim

// MethodArguments returns the arguments of every method, as the table spells them.
func MethodArguments() map[string]string {
	arguments := map[string]string{}
	for name, m := range methodTable() {
		arguments[name] = m.args
	}
	return arguments
}
