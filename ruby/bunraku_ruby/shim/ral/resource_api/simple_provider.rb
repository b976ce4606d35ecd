module Puppet
  module ResourceApi
    # A parent that makes `set` out of a provider's `create`, `update` and `delete`.
    class SimpleProvider
      def self.create_absent(namevar, title) (title.is_a?(Hash) ? title : { namevar => title }).merge(ensure: 'absent') end

      def set(context, changes)
        raise DevError, 'SimpleProvider needs a type that has `ensure`' unless context.type.ensurable?

        changes.each do |name, change|
          current = change.fetch(:is) { bunraku_find(context, name) }
          case [current, change[:should]].map { |state| state ? state[:ensure].to_s : 'absent' }
          in ['absent', 'present'] then context.creating(name) { create(context, name, change[:should]) }
          in ['present', 'absent'] then context.deleting(name) { delete(context, name) }
          in ['present', _] then context.updating(name) { update(context, name, change[:should]) }
          else nil
          end
        end
      end

      %i[create update delete].each do |step|
        define_method(step) { |*| raise DevError, "#{self.class} has no method #{step}" }
      end

      private

      def bunraku_find(context, name)
        states = context.type.feature?('simple_get_filter') ? get(context, [name]) : get(context)
        states&.find { |state| state[:name] == name }
      end
    end
  end
end
