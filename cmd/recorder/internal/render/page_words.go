package render

import (
	"html/template"
	"strings"
)

// longestUnbroken is the number of characters that fit the narrowest line on a phone.
const longestUnbroken = 28

// unbroken is Text as HTML in which a name or a flag stays on one line. A long one breaks between its parts.
func unbroken(text string) template.HTML {
	var html strings.Builder
	for word := range strings.SplitAfterSeq(Text(text), " ") {
		for len(word) > longestUnbroken {
			joint := strings.IndexAny(word[:len(word)-1], "/:.,")
			if joint < 0 {
				break
			}
			html.WriteString(wholeWord(word[:joint+1]) + "<wbr>")
			word = word[joint+1:]
		}
		html.WriteString(wholeWord(word))
	}
	return template.HTML(html.String())
}

// wholeWord stops a browser from breaking at a hyphen or a slash. A space at the end stays a place to break.
func wholeWord(text string) string {
	word := strings.TrimSuffix(text, " ")
	if len(word) > longestUnbroken || !strings.ContainsAny(word, "-/") {
		return template.HTMLEscapeString(text)
	}
	return `<span class="word">` + template.HTMLEscapeString(word) + "</span>" + text[len(word):]
}
