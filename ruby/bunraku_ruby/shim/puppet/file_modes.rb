module Puppet
  module Util
    # Modes as chmod writes them. The agent's own reading of them is in providers/modes.py.
    module SymbolicFileMode
      OCTAL = /\A0?[0-7]{1,4}\z/.freeze
      CLAUSE = /\A([ugoa]*)((?:[-=+][rwxXstugo]*)+)\z/.freeze
      SHIFTS = { 'u' => 6, 'g' => 3, 'o' => 0 }.freeze
      SPECIAL = { 'u' => 0o4000, 'g' => 0o2000, 'o' => 0o1000 }.freeze
      PERMISSIONS = { 'r' => 4, 'w' => 2, 'x' => 1 }.freeze

      def display_mode(mode) OCTAL.match?(mode.to_s) ? mode.rjust(4, '0') : mode end

      def normalize_symbolic_mode(mode)
        number = OCTAL.match?(mode.to_s) && mode.is_a?(String) ? mode.to_i(8) : mode
        number.is_a?(Integer) ? number.to_s(8) : mode
      end

      def valid_symbolic_mode?(mode)
        text = normalize_symbolic_mode(mode).to_s
        OCTAL.match?(text) || (!text.empty? && text.split(',', -1).all?(CLAUSE))
      end

      def symbolic_mode_to_int(change, mode = 0, directory = false)
        return change.to_i(8) if /\A[0-7]+\z/.match?(change)

        clauses = change.to_s.split(/\s*,\s*/).map { |clause| CLAUSE.match(clause) }
        raise Puppet::Error, "#{change.inspect} is not a file mode" if clauses.empty? || !clauses.all?

        permissions = PERMISSIONS.merge('X' => directory || mode.anybits?(0o111) ? 1 : 0)
        clauses.reduce(mode & 0o7777) { |before, clause| bunraku_apply_clause(before, *clause.captures, permissions) }
      end

      private

      def bunraku_apply_clause(mode, who, actions, permissions)
        letters = permissions.merge(SHIFTS.transform_values { |shift| mode >> shift & 7 })
        classes = who.empty? || who.include?('a') ? SHIFTS.keys : who.chars
        classes.product(actions.scan(/([-=+])(\w*)/)).each do |owner, (operator, named)|
          raise Puppet::Error, "A file mode can add X, but not use it with #{operator}" if named.include?('X') && operator != '+'

          special = { 's' => SPECIAL[owner], 't' => SPECIAL['o'] }
          bits = named.chars.map { |letter| special[letter] || letters[letter] << SHIFTS[owner] }.reduce(0, :|)
          mode &= ~(7 << SHIFTS[owner]) if operator == '='
          mode = operator == '-' ? mode & ~bits : mode | bits
        end
        mode
      end
    end
  end
end
