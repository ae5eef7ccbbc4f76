package commands

import "slices"

// MakesEnvironment reports whether the program sets up a folder of a project's dependencies, or may do so on its way
// to running something.
func (c Command) MakesEnvironment() bool {
	_, isInstaller := known().Installers[c.Program]
	return isInstaller || slices.Contains(known().Bootstrappers, c.Program)
}
