#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "callgate/json/value.h"

/// Finds credentials by their well-known shapes, or by the words before them. It cannot know an arbitrary
/// one.
namespace callgate::secrets {

inline constexpr std::string_view kMask = "[masked]";

/// Each credential becomes kMask.
std::string mask(std::string_view text);
/// Returns whether it found a credential to mask.
bool mask_in_place(std::string& text);
/// False only if nothing in this JSON text is a credential, or stands under a key that names one. It takes
/// one pass.
bool may_hold_secret(std::string_view json);
/// Whether any string or key in `value` has a credential, or is one by the key that it stands under. `key` is
/// that of `value` itself.
bool holds_secret(json::Value value, std::string_view key);
/// Whether any string or key in `value` has kMask in it, as text or in Base64.
bool holds_mask(json::Value value);
/// What stands where a credential would, in a template, a manual or a program.
bool is_stand_in(std::string_view value);

/// The usual name of a tool or an argument is too plain to be a credential.
bool is_plain_name(std::string_view name);
/// Like mask(), but skips the patterns for a plain name.
std::string mask_name(std::string_view name);

/// Whether a value under this key is a credential, whatever it looks like: `password`, `apiKey`, but not
/// `max_tokens`.
bool names_a_secret(std::string_view key);

/// Whether `label` ends in the name of a token that is a place in a list, and opens nothing.
bool names_a_page_token(std::string_view label);

/// Writes JSON text with credentials masked. `keep` says which parts to write; the others are left out of
/// objects and are null in lists.
std::string masked_json(json::Value value, const std::function<bool(json::Value part)>& keep = {});

}  // namespace callgate::secrets
