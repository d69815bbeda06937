package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	tomlparser "github.com/knadh/koanf/parsers/toml/v2"
	"github.com/knadh/koanf/v2"
	"github.com/pelletier/go-toml/v2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/plaintext"
)

// Load reads the file over the defaults. A missing file sets nothing.
func Load(path string) (Config, error) {
	text, err := read(path)
	if err != nil {
		return Config{}, err
	}
	config, err := parse(text)
	if err != nil {
		problem := fault.From(err)
		return Config{}, fault.New(fault.Invalid, "%s: %s", path, problem.Message).Then("%s", cmp.Or(problem.Next, "correct the file"))
	}
	return config, nil
}

func read(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fault.New(fault.Invalid, "cannot read the configuration: %w", err)
	}
	return plaintext.Decode(content), nil
}

func parse(text string) (Config, error) {
	file := koanf.New(".")
	if err := file.Load(source(text), tomlparser.Parser()); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return Config{}, fault.New(fault.Invalid, "line %d: %w", line, err).
				Then(`correct that line: text goes in straight quotes, as in mode = "off" and exclude = ["#hr"]`)
		}
		return Config{}, err
	}
	if version := file.Int("version"); version > formatVersion {
		return Config{}, fault.New(fault.Invalid, "format version %d is newer than this slackhand", version).Then("update slackhand")
	}
	config := Default()
	return config, config.assignAll("", file.Raw())
}

func (c *Config) assignAll(prefix string, table map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key, value := prefix+name, table[name]
		setting, err := c.Setting(key)
		if section, ok := value.(map[string]any); ok && err != nil {
			err = c.assignAll(key+".", section)
		} else if err == nil {
			err = setting.assign(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// source hands koanf a file that is already read.
type source string

func (s source) ReadBytes() ([]byte, error)    { return []byte(s), nil }
func (s source) Read() (map[string]any, error) { return nil, errors.ErrUnsupported }
