package catalogue

import (
	"regexp"
	"strings"

	"github.com/cclgen/cclgen/internal/cli"
	"github.com/cclgen/cclgen/internal/options"
)

type commandSection struct {
	*cli.Command
	Topics []cli.Topic
	Own    options.Flags
	Shared map[string][]string // the flags that stand under an earlier command, by its name
}

// Commands returns docs/commands.md. A flag is described under the first command that has it.
func Commands() (string, error) {
	var sections []commandSection
	describedBy := map[string]string{}
	for _, command := range cli.Commands() {
		s := commandSection{Command: command, Topics: markdown(command.Topics), Shared: map[string][]string{}}
		for _, flag := range command.Flags.Offered() {
			key := flag.Name + flag.Usage + flag.Default
			if first, described := describedBy[key]; described {
				s.Shared[first] = append(s.Shared[first], "--"+flag.Name)
				continue
			}
			describedBy[key] = command.Name
			flag.Usage, flag.Default = withCode(flag.Usage), withCode(flag.Default)
			s.Own = append(s.Own, flag)
		}
		sections = append(sections, s)
	}
	return render("commands", map[string]any{"Overview": markdown(cli.Overview), "Commands": sections})
}

// codeWord matches what a help writes plainly, and a page as code: flags, variables, axes and JSON keys.
var codeWord = regexp.MustCompile(`(^|[ (])(--[a-z][\w=-]*|--|-[a-zA-Z]\d?\b|\$?[A-Z]+_\w+|GO[A-Z\d]+|\[[a-z, ]+\]|"\w+"|~[\w./]+|A\.\.B\S\w+)`)

func withCode(text string) string {
	return strings.NewReplacer("`\"", "`", "\"`", "`").Replace(codeWord.ReplaceAllString(text, "$1`$2`"))
}

func markdown(topics []cli.Topic) (marked []cli.Topic) {
	for _, topic := range topics {
		blocks := topic.Blocks()
		for i, block := range blocks {
			if !strings.HasPrefix(block, " ") {
				blocks[i] = withCode(block)
			}
		}
		marked = append(marked, cli.Topic{Title: topic.Title, Text: strings.Join(blocks, "\n\n")})
	}
	return marked
}
