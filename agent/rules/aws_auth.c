#include "rules/aws_auth.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/yaml.h"

/* IAM's own limit. */
enum { ARN_SIZE = 2049 };

const char *aws_auth_key_name(enum aws_auth_key key)
{
	static const char *const names[] = {[AWS_AUTH_ROLES] = "mapRoles",
					    [AWS_AUTH_USERS] = "mapUsers",
					    [AWS_AUTH_ACCOUNTS] = "mapAccounts"};

	return names[key];
}

static const char *fold_case(const char *arn, char folded[ARN_SIZE])
{
	size_t length = 0;

	for (; arn[length] && length < ARN_SIZE - 1; length++)
		folded[length] = (char)tolower((unsigned char)arn[length]);
	folded[length] = '\0';
	return folded;
}

/* The authenticator turns the YAML into JSON with sorted keys, and of several spellings Go keeps the last. */
const json_t *aws_auth_field(json_t *item, const char *name)
{
	const char *key, *last = NULL;
	const json_t *value;

	json_object_foreach (item, key, value)
		if (strcasecmp(key, name) == 0 && !json_is_null(value) && (!last || strcmp(key, last) > 0))
			last = key;
	return json_object_get(item, last);
}

static bool is_list_of_text(const json_t *list)
{
	const json_t *item;
	size_t index;

	json_array_foreach (list, index, item)
		if (!json_is_string(item) && !json_is_null(item))
			return false;
	return json_is_array(list);
}

static int add_entry(struct aws_auth *auth, enum aws_auth_key key, size_t number, json_t *item)
{
	const char *arn_field = key == AWS_AUTH_ROLES ? "rolearn" : "userarn";
	const json_t *arn = aws_auth_field(item, arn_field), *username = aws_auth_field(item, "username");
	const json_t *groups = aws_auth_field(item, "groups");

	if (!json_is_object(item) && !json_is_null(item))
		return error_set(-EINVAL, "entry %zu is not a mapping", number);
	if ((arn && !json_is_string(arn)) || (username && !json_is_string(username)))
		return error_set(-EINVAL, "in entry %zu, %s and username must be text", number, arn_field);
	if (groups && !is_list_of_text(groups))
		return error_set(-EINVAL, "in entry %zu, groups must be a list of names", number);
	return LIST_PUSH(&auth->entries, (struct aws_auth_entry){key, number, json_string_value(arn) ?: "",
								 json_string_value(username) ?: "", groups,
								 aws_auth_field(item, "sso")});
}

static int read_key(struct aws_auth *auth, enum aws_auth_key key, const json_t *text)
{
	CLEANUP(yaml_reader_free) struct yaml_reader *reader = NULL;
	json_t *item;
	size_t index;

	if (!json_is_given(text))
		return 0;
	if (!json_is_string(text))
		return error_set(-EINVAL, "it must be text that holds a list, as after \"%s: |\"",
				 aws_auth_key_name(key));
	TRY(yaml_reader_new(NULL, json_string_value(text), json_string_length(text), (struct yaml_options){0},
			    &reader));
	TRY_WITH(yaml_reader_next(reader, &auth->values[key]), "its line %zu",
		 yaml_reader_error_line(reader));
	if (auth->values[key] && !json_is_array(auth->values[key]))
		return error_set(-EINVAL, "it is not a list");
	json_array_foreach (auth->values[key], index, item) {
		if (key != AWS_AUTH_ACCOUNTS)
			TRY(add_entry(auth, key, index + 1, item));
		else if (json_is_object(item) || json_is_array(item))
			return error_set(-EINVAL, "entry %zu is not an account ID", index + 1);
	}
	return 0;
}

/* Within a key the last entry wins, and mapRoles is asked before mapUsers. */
static int index_entries(struct aws_auth *auth)
{
	char folded[ARN_SIZE];

	if (!(auth->by_arn = json_object()))
		return error_no_memory();
	LIST_EACH (entry, &auth->entries) {
		const struct aws_auth_entry *earlier = aws_auth_find(auth, entry->arn);

		if ((!earlier || earlier->key == entry->key) &&
		    json_object_set_new_nocheck(auth->by_arn, fold_case(entry->arn, folded),
						json_integer(entry - auth->entries.items)) < 0)
			return error_no_memory();
	}
	return 0;
}

int aws_auth_read(struct aws_auth *auth, const json_t *config_map)
{
	for (enum aws_auth_key key = 0; key < AWS_AUTH_KEY_COUNT; key++) {
		const size_t count = auth->entries.count;
		const int result = read_key(auth, key, JSON_AT(config_map, "data", aws_auth_key_name(key)));

		if (result != -EINVAL) {
			TRY(result);
			continue;
		}
		auth->entries.count = count;
		json_decref(TAKE(auth->values[key]));
		if (!(auth->faults[key] = strdup(error_message())))
			return error_no_memory();
	}
	return index_entries(auth);
}

const struct aws_auth_entry *aws_auth_find(const struct aws_auth *auth, const char *arn)
{
	char folded[ARN_SIZE];
	const json_t *index = json_object_get(auth->by_arn, fold_case(arn, folded));

	return index ? &auth->entries.items[json_integer_value(index)] : NULL;
}

bool aws_auth_is_empty(const struct aws_auth *auth)
{
	for (enum aws_auth_key key = 0; key < AWS_AUTH_KEY_COUNT; key++)
		if (auth->faults[key] || json_array_size(auth->values[key]) > 0)
			return false;
	return true;
}

void aws_auth_done(struct aws_auth *auth)
{
	for (enum aws_auth_key key = 0; key < AWS_AUTH_KEY_COUNT; key++) {
		json_decref(TAKE(auth->values[key]));
		free(TAKE(auth->faults[key]));
	}
	json_decref(TAKE(auth->by_arn));
	LIST_DONE(&auth->entries);
}
