# Manifests for test_replay.py. DAYS stands for a fact that moves.

# Each does the same for 1 and 2 days, and for 200 and 300.
reused:
  an attribute: |
    class app { notify { x: message => DAYS > 100 } }
  a secret: |
    class app { notify { x: message => Sensitive(String(DAYS > 100)) } }
  a type of value: |
    class app { notify { x: message => if DAYS > 100 { 1.0 } else { 1 } } }
  the order of keys: |
    class app { notify { x: message => if DAYS > 100 { {a=>1,b=>1} } else { {b=>1,a=>1} } } }
  a title: |
    class app { $old = DAYS > 100 part { String($old): } }
  a line: |
    class app { if DAYS > 100 { notify { x: } }
    else { notify { x: } } }
  an include: |
    class app { if DAYS > 100 { include other } }
  containment: |
    class app { if DAYS > 100 { contain other } else { include other } }
  a requirement: |
    class app { include other if DAYS > 100 { require other } }
  a default: |
    class app { Notify { message => DAYS > 100 }
    include other }
  an override: |
    class app { notify { x: } Notify[x] { message => DAYS > 100 } }
  a collector: |
    class app { $which = if DAYS > 100 { virtual } else { x } Notify <| title == $which |> -> part { y: } }
  realize: |
    class app { if DAYS > 100 { realize Notify[virtual] } }
  an arrow: |
    class app { notify { x: } if DAYS > 100 { Notify[x] -> Notify[early] } }
  a tag: |
    class app { if DAYS > 100 { tag 'old' } }
  an export: |
    class app { @@notify { x: message => DAYS > 100 } }
  an output: |
    class app { output('old', DAYS > 100) }
  create_resources: |
    class app { create_resources(part, {x => {old => DAYS > 100}}) }
  ensure_resource: |
    class app { ensure_resource(part, x, {old => DAYS > 100}) }
  what is declared: |
    class app { notify { x: message => [defined(Notify[early]), Notify[early][message], DAYS > 100] } }
  a parameter's default: |
    class app ($old = DAYS > 100) {}
  a variable for another class: |
    class app { $old = DAYS > 100 }
    include app notify { x: message => $app::old }
  a variable for a child: |
    class app { $old = DAYS > 100 }
    class kid inherits app { notify { x: message => $old } }
    include kid
  a variable that may be unset: |
    class app { if DAYS > 100 { $old = 1 } }
    include app notify { x: message => getvar('app::old') }
  a variable for Hiera: |
    class app { $age = DAYS > 100 include other }
  a variable that is set late: |
    class app { if DAYS > 100 { $age = 1 }
    include other if DAYS <= 100 { $age = 1 } }
  a level of Hiera: |
    class app { $size = if DAYS > 100 { big } else { small } notify { x: message => lookup(word) } }
  a block's variable for Hiera: |
    class app { with(DAYS > 100) |$local| { notify { x: message => lookup(local) } } }
  outer variables: |
    class app inherits base { $a = getvar('other::value') include other notify { x: message => [$a, $other::value, $inherited, $outer, $::outer, DAYS > 100] } }
  a node's variable: |
    class app { notify { x: message => [$outer, epp('m/t.epp'), m::old()] } }
    node default { $outer = 'node' include app }
  a defined type: |
    define app ($limit) { notify { $title: message => DAYS > $limit } } app { a: limit => 0; b: limit => 100 }
  a native template: |
    class app { notify { x: message => template('m/t.erb') } }
  a Ruby function: |
    class app { notify { x: message => m::ruby() } }
  all the facts: |
    class app { $all = $facts notify { x: message => $all['system_uptime']['days'] > 100 } }
  a notice: |
    class app { notice(DAYS > 100) }
  the main manifest: |
    class app { notify { x: message => $old } }
    $old = if 'system_uptime' in $facts { DAYS > 100 }
  a node: |
    class app { notify { x: message => [$old, epp('m/t.epp')] } }
    node /^(a)/ { $old = [$1, $outer, DAYS > 100] include app }
  a change to its own parameter: |
    class app ($list = [2, 1]) { notify { x: message => inline_template('<%= @list.reverse!.first %>') } notify { y: message => DAYS > 100 } }
  a change to another's variable: |
    $list = [1]
    class app { $old = DAYS > 100 $_x = inline_template('<% @list << @old %>') }
    include app notify { x: message => $list }
  Ruby that reads its resource: |
    class app ($port = 1) { notify { x: message => [DAYS > 100, inline_template('<%= scope.resource.to_hash %>')] } }
  a change elsewhere: |
    class sorts { $list = [2, 1] $_x = inline_template('<% @list.sort! %>') }
    class app { include sorts notify { x: message => DAYS > 100 } }
  a global variable of Ruby's: |
    class app { $days = DAYS $_x = inline_template('<% $kept = @days %>') }
    class later { notify { x: message => inline_template('<%= $kept > 100 %>') } }
    include app, later
  a global variable that is set only now: |
    class app { if DAYS > 100 { $_x = inline_template('<% $kept = 1 %>') } }
    class later { notify { x: message => inline_template('<%= $kept %>') } }
    include app, later
  a function that remembers: |
    class app { $_x = m::first(DAYS) }
    class later { notify { x: message => m::first(0) > 100 } }
    include app, later
  a value that an earlier class left: |
    class earlier { $_x = m::first(100) }
    class app { notify { x: message => DAYS > m::first(1000) } }
    include earlier, app
  a library that remembers: |
    class app { $_x = m::by_library(DAYS) }
    class later { notify { x: message => m::by_library(0) > 100 } }
    include app, later
  a function's cache: |
    class app { $_x = m::by_cache(DAYS) }
    class later { notify { x: message => m::by_cache(0) > 100 } }
    include app, later
  an environment variable that Ruby sets: |
    class app { $days = DAYS $_x = inline_template('<% ENV["KEPT"] = @days.to_s %>') }
    class later { notify { x: message => inline_template('<%= ENV["KEPT"].to_i > 100 %>') } }
    include app, later

# No journal can show all that these do.
compiled:
  Hiera's own read: |
    class app { notify { x: message => [DAYS > 100, lookup(days)] } }
  a change to a variable that it has read: |
    $list = [100]
    class grows { $_x = inline_template('<% @list[0] = 1000 %>') }
    class app { $limit = $list[0] include grows notify { x: message => DAYS > $limit } }
  a change in place: |
    $list = [] class app { $_x = inline_template('<% @list << 1 if @facts["system_uptime"]["days"] > 100 %>') }
    include app notify { x: message => $list }
  Ruby that reads a scope whole: |
    class app { $days = DAYS }
    include app notify { x: message => inline_template('<%= scope.class_scope(scope.find_hostclass("app")).to_hash(false)["days"] %>') }
  a capture that another body reads: |
    class app { notify { x: message => $1 } }
    if String(DAYS) =~ /(\d+)/ { include app }
  a capture of another body's: |
    class app { notify { x: message => DAYS > 100 and $1 == 'a' } }
    node /(a)/ { include app }
  a value that Ruby holds only during an include: |
    class inner { notify { x: message => inline_template('<%= $kept %>') } }
    class app { $old = DAYS > 100 $_x = inline_template('<% $kept = @old %>')
    include inner $_y = inline_template('<% $kept = false %>') }
  a value that an included class leaves in Ruby: |
    class inner { $_x = m::first(100) }
    class app { include inner notify { x: message => DAYS > m::first(1000) } }
