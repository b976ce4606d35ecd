"""Proves from its syntax tree that Ruby code depends on nothing but its arguments and what it asks the compiler.

It is closed by default: a constant, method or construct that is not listed here makes the code impure.
"""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.ruby.syntax import field, parse_ruby, parts_of, text_of
from bunraku_compiler.syntax.cache import remembered

if TYPE_CHECKING:
    from tree_sitter import Node

_Verdict = tuple[str | None, list[str]]

_CONSTANTS = re.compile(
    r"""(?:::)?(?:
        Array|Comparable|Enumerable|FalseClass|Float|Hash|Integer|NilClass|Numeric|Range|Regexp(?:::[A-Z]+)?|Set|String
      | Symbol|TrueClass|Math|Base64|CGI|Shellwords|JSON|YAML|IPAddr|URI(?:::(?:Generic|HTTPS?|DEFAULT_PARSER))?
      | Digest::(?:MD5|SHA(?:1|2|256|384|512))|ERB::Util|Socket::AF_INET6?|Float::INFINITY
      | (?:\w+::)*\w*(?:Error|Exception)
      | Puppet(?:::(?:Functions(?:::InternalFunction)?|Parser::Functions|Util::Package|LookupContext))?
      | Puppet::Pops::Types::PSensitiveType::Sensitive
    )""",
    re.VERBOSE,
)
_PATH_ARITHMETIC = ("basename", "dirname", "extname", "join")
_LIBRARIES = re.compile(r"base64|cgi|digest(?:/(?:md5|sha1|sha2))?|erb|ipaddr|json|set|shellwords|uri|yaml")
# A method that changes its receiver is as pure as one that does not: the change ends with the compile.
_METHODS = frozenset(
    """
    Array Float Hash Integer String URI _ __print __text block_given? fail format lambda loop proc raise sprintf
    argument_mismatch block_param create_function dispatch local_types newfunction optional_block_param optional_param
    optional_repeated_param param private repeated_param required_block_param required_param required_repeated_param
    return_type scope_param type function const_defined?
    all_tags call_function classes closure_scope exist? has_variable? lookupvar scope setvar unwrap versioncmp
    debug deprecation_warning err info notice warn_once warning
    abs all? any? append between? bytes bytesize call capitalize captures casecmp casecmp? ceil center chars chomp chop
    chr chunk clamp class clear clone codepoints collect collect_concat combination compact concat count cover? delete
    delete_at delete_if delete_prefix delete_suffix detect dig divmod downcase downto drop drop_while dump dup each
    each_char each_cons each_index each_key each_line each_pair each_slice each_value each_with_index each_with_object
    empty? encode end_with? entries eql? even? except fetch fill filter filter_map find find_all find_index first
    flat_map flatten floor force_encoding freeze frozen? grep grep_v group_by gsub has_key? has_value? hex include?
    index inject insert inspect instance_of? intern invert is_a? join keep_if key key? keys kind_of? last length lines
    ljust lstrip map match match? max max_by member? merge message min min_by minmax name named_captures names
    negative? new next nil? none? oct odd? one? ord pack partition pop positive? post_match pre_match pred prepend
    product push reduce reject replace respond_to? reverse reverse_each rindex rjust rotate round rpartition rstrip scan
    select shift size slice sort sort_by source split squeeze start_with? step store strip sub succ sum swapcase take
    take_while tally tap then times to_a to_f to_h to_hash to_i to_json to_s to_set to_sym to_yaml tr transform_keys
    transform_values transpose truncate uniq unpack unpack1 unshift upcase update upto value? values values_at
    with_index with_object zero? zip
    base64digest build decode64 digest encode64 encode_www_form encode_www_form_component escape generate hexdigest
    host hton ipv4? ipv6? log log2 mask parse path port prefix pretty_generate query scheme shellescape shelljoin
    shellsplit sqrt strict_decode64 strict_encode64 to_range to_string unescape url_encode urlsafe_encode64
    """.split()
)
# Even as the name of a local variable, one of these might be the method.
_NEVER = frozenset("__dir__ __id__ caller gets object_id rand readline readlines sleep srand".split())
_IMPURE_NODES = frozenset(
    "alias begin_block class class_variable end_block singleton_class singleton_method subshell undef".split()
)
_BINDERS = frozenset(
    "block_parameter block_parameters destructured_left_assignment destructured_parameter exception_variable "
    "hash_splat_parameter lambda_parameters left_assignment_list method_parameters rest_assignment "
    "splat_parameter".split()
)


def impurity(code: str, codebase: Codebase, template: bool, in_file: bool = True) -> str | None:
    """The first thing that stops the proof, or None if the code is pure."""
    examine = _examine_template if template else _examine_function
    fault, unknown = remembered(examine, code, codebase.settings) if in_file else examine(code)
    # Calling a method that exists nowhere can only fail, and modules have such slips in branches that are never taken.
    existing = _existing_methods(unknown, code, codebase) if unknown else []
    return f"the method {existing[0]}" if existing else fault


def _existing_methods(names: list[str], code: str, codebase: Codebase) -> list[str]:
    from bunraku_compiler.ruby.describing import Describer

    with closing(Describer("Ruby code", codebase)) as describer:
        return list(describer.run("existing_methods", names, code))


def _examine_template(code: str) -> _Verdict:
    return _examine(code, template=True)


def _examine_function(code: str) -> _Verdict:
    return _examine(code, template=False)


def _examine(code: str, template: bool) -> _Verdict:
    """A construct that is impure, or else the methods that are not known to be pure."""
    root = parse_ruby(code)
    if root.has_error:
        return "syntax that could not be read", []
    nodes = list(_walk(root))
    # A name that is called, such as `system(...)`, is a method even if a variable has that name too.
    called = {text_of(field(node, "method")) for node in nodes if node.type == "call" and _on_self(node)}
    own = {
        name for node in nodes for name in _names_bound(node) if node.type == "method" or name not in called
    } - _NEVER | {"file"}
    unknown: dict[str, None] = {}
    for node in nodes:
        if fault := _fault(node, template):
            return fault, []
        if (
            (name := _method_named(node, own))
            and name.removesuffix("!") not in _METHODS
            and not name.startswith("function_")
        ):
            unknown[name] = None
    return None, list(unknown)


def _walk(node: "Node") -> Iterator["Node"]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if node.type != "scope_resolution":
            waiting += reversed(node.named_children)


def _on_self(call: "Node") -> bool:
    return text_of(field(call, "receiver")) in ("", "self")


def _names_bound(node: "Node") -> list[str]:
    if node.type in _BINDERS:
        return [text_of(part) for part in parts_of(node) if part.type == "identifier"]
    place = {"assignment": "left", "operator_assignment": "left", "for": "pattern"}.get(node.type, "name")
    binds = node.type.endswith(("assignment", "_parameter")) or node.type in ("for", "method")
    return [text_of(field(node, place))] if binds else []


def _method_named(node: "Node", own: set[str]) -> str | None:
    """The method that a node may call, unless the code itself defines it or it is a variable."""
    parent, name = node.parent, text_of(node)
    if parent is None or node.type not in ("identifier", "simple_symbol"):
        return None
    if node.type == "simple_symbol":
        call = parent.parent
        folds = call is not None and text_of(field(call, "method")) in ("inject", "reduce")
        return name[1:] if name[1:2].isalpha() and (folds or parent.type == "block_argument") else None
    on_other = parent.type == "call" and field(parent, "method") == node and not _on_self(parent)
    if on_other and text_of(field(parent, "receiver")) == "File":
        return None
    return name if on_other or (name not in own and name != "require") else None


def _fault(node: "Node", template: bool) -> str | None:
    text, parent = text_of(node) if node.child_count < 4 else "", node.parent
    if node.type in ("constant", "scope_resolution") and parent:
        method = field(parent, "method") if parent.type == "call" else None
        allowed = (
            method == node or _CONSTANTS.fullmatch(text) or (text == "File" and text_of(method) in _PATH_ARITHMETIC)
        )
        assigned = parent.type.endswith("assignment") and field(parent, "left") == node
        return None if allowed and not assigned else f"the constant {text}"
    if node.type == "global_variable" and not re.fullmatch(r"\$(?:[1-9]\d*|[~&])", text):
        return f"the global variable {text}"
    if node.type == "call" and text_of(field(node, "method")) == "require":
        library = text_of(field(node, "arguments")).strip("()'\" ")
        return None if _LIBRARIES.fullmatch(library) else f"the library {library}"
    if (
        node.type == "block_argument"
        and parts_of(node)
        and parts_of(node)[0].type not in ("simple_symbol", "identifier")
    ):
        return "a computed block"
    if node.type.endswith("assignment") and not template and not _inside_a_call(node):
        return "a variable that outlives a call"
    if node.type == "module" and text_of(field(node, "name")) != "Puppet::Parser::Functions":
        return "a module"
    return f"a {node.type.replace('_', ' ')}" if node.type in _IMPURE_NODES else None


def _inside_a_call(node: "Node") -> bool:
    while node.parent is not None:
        node = node.parent
        if node.type == "method" or (node.type == "call" and text_of(field(node, "method")) == "newfunction"):
            return True
    return False
