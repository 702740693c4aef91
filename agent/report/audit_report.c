#include "report/audit_report.h"

#include "base/text.h"

int report_audit(FILE *out, const struct audit *audit, const char *format)
{
	static const struct {
		const char *name;
		int (*print)(FILE *out, const struct audit *audit);
	} formats[] = {
		{"table", audit_table_print},
		{"json", audit_json_print},
		{"sarif", audit_sarif_print},
		{"html", audit_html_print},
	};

	EACH (known, formats) {
		if (!text_equal(known->name, format))
			continue;
		TRY(known->print(out, audit));
		return fflush(out) != 0 || ferror(out) ? error_errno("cannot write the output") : 0;
	}
	return error_set(-EINVAL, "the formats are " AUDIT_FORMATS ", not \"%s\"", format);
}
