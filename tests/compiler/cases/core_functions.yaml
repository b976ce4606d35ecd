# Rare arguments of Puppet's own functions and types.
- name: slice-over-blocks-with-defaults
  manifest: |
    $parts = [1, 2, 3].slice(2) |$a, $b = 9| { notify { "${a} ${b}": } }
    notify { 'r': message => [$parts] }

- name: group-by-and-partition-give-one-argument-if-they-can
  manifest: |
    notify { 'r': message => [['a', 'b'].group_by |*$x| { String($x) }, ['a', undef].partition |$x, $y = 7| { $y }] }

- name: match-takes-lists-and-variants
  manifest: |
    notify { 'r': message => ['b1'.match([/a/, ['b(\d)']]), 'b'.match(Variant[Pattern[/a/], Regexp[/b/]]), 'c'.match([]), ['a', 'b'].match([/b/])] }

- name: undef-among-strings
  manifest: |
    notify { 'r': message => [[' a', undef].lstrip, ['a_b', undef].camelcase, ["a\n", undef].chomp, ['a', undef].capitalize, ['a', undef] =~ Iterable[String]] }

- name: the-error-that-get-gives
  manifest: |
    notify { 'r': message => [get({'a' => [1]}, 'a.b') |$e| { [$e.issue_code, String($e.details)] },
      getvar('facts.kernel.x') |$e| { [$e.issue_code, String($e.details)] }] }

- name: percent-signs-that-are-text
  manifest: |
    notify { 'r': message => [sprintf("%d%\n%%", 5)] }

- name: new-gives-back-what-is-of-the-type
  manifest: |
    notify { 'r': message => [Optional[String](undef), Any.new(1), Regexp(/a/), Integer(1) |$n| { $n + 1 }, 1.convert_to(Integer) |$n| { $n + 1 }, Init[String].new('a')] }

- name: new-types
  manifest: |
    notify { 'r': message => [String(Type('Array[String]')), String(Type[Numeric].new('Integer')), String(Type(Integer))] }

- name: a-new-type-that-does-not-fit
  manifest: |
    notify { 'r': message => [Type[Numeric].new('String')] }

- name: sensitive-forgets-its-bounds
  manifest: |
    notify { 'r': message => [String(Sensitive[Integer[1, 2]]), String(Sensitive[Array[String[1], 1]]), Sensitive(0) =~ Sensitive[Integer[1]], Sensitive('c') =~ Sensitive[Enum[a, b]],
      Sensitive('c') =~ Sensitive[Pattern[/a/]]] }

- name: times-equal-numbers
  manifest: |
    notify { 'r': message => [90 == Timespan(90), Timespan(90) in [90], 90 ? { Timespan(90) => 1, default => 0 }, Timespan(1) == Timestamp(1), [Timespan(1.5)] == [1.5]] }

- name: types-of-mixed-values
  manifest: |
    notify { 'r': message => [String(type(['a', undef], generalized)), String(type(Integer[1, 3], generalized)), 'a' =~ Optional, undef =~ Optional] }

- name: with-a-block-without-parameters
  manifest: |
    notify { 'r': message => [with(1) || { 2 }] }

- name: undef-for-an-undeclared-template-parameter
  manifest: |
    $b = 'outer'
    notify { 'r': message => [inline_epp('<%- |$a = 1| -%><%= $a %><%= $b %>', {'a' => undef, 'b' => undef})] }

- name: nulls-among-the-facts
  facts:
    nothing: null
    list:
    - null
    - a: null
  manifest: |
    notify { 'r': message => [$facts['nothing'], $nothing, $facts['list'], $facts['nothing'] =~ String] }

- name: defined-with-a-space
  manifest: |
    $a = false
    notify { 'r': message => [inline_template('<%= (defined? (@a) and @a) %>|<%= defined? (@a) && @a %>|<%= defined?(@a) && @a %>|<%= !defined? (@b) || 5 %>|<%= defined? @b ? 1 : 2 %>')] }

- name: the-remainder-of-a-timespan-is-a-number
  manifest: |
    notify { 'seconds': message => [Timespan(90.5) % 60, Timespan(-10) % 60] }
