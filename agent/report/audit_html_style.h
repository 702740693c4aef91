#pragma once

/* The style sheet of the audit's page. */
extern const char audit_html_style[];
