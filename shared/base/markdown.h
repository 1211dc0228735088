/* Puts untrusted text into Markdown so that it stays text: no markup, HTML or terminal escape. */
#pragma once

#include "base/fault.h"

/* Appends it as inline code on one line. It is safe in a table's cell too. */
void markdown_code(GString *page, const char *text);

/* Appends it as prose on one line, which may be a table's cell or a heading. */
void markdown_text(GString *page, const char *text);

/* Appends it as a fenced block, followed by a blank line. */
void markdown_block(GString *page, const char *text);
