require 'etc'

module Puppet
  module Util
    module_function

    # The id of a user, given by name or by id. Nil if there is none.
    def uid(user)
      user.to_s.match?(/\A\d+\z/) ? Etc.getpwuid(user.to_i).uid : Etc.getpwnam(user.to_s).uid
    rescue ArgumentError
      nil
    end

    def gid(group)
      group.to_s.match?(/\A\d+\z/) ? Etc.getgrgid(group.to_i).gid : Etc.getgrnam(group.to_s).gid
    rescue ArgumentError
      nil
    end

    module POSIX
      LOCALE_ENV_VARS = %w[LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME].freeze
      USER_ENV_VARS = %w[HOME LOGNAME USER].freeze

      def uid(user) Util.uid(user) end
      def gid(group) Util.gid(group) end

      # The names of the user's supplementary groups.
      def self.groups_of(user)
        names = []
        Etc.group { |group| names << group.name if group.mem.include?(user) }
        names.uniq.sort
      end
    end

    # Acting as another user.
    module SUIDManager
      extend Bunraku::Incomplete

      module_function

      %i[uid gid euid egid groups].each { |name| define_method(name) { Process.public_send(name) } }
      def root?() Process.uid.zero? end

      def asuser(user = nil, group = nil)
        return yield unless Process.uid.zero? && (user || group)

        before = [Process.euid, Process.egid, Process.groups]
        begin
          SUIDManager.change_privileges(user, group)
          yield
        ensure
          Process.euid, Process.egid, Process.groups = before
        end
      end

      def change_privileges(user = nil, group = nil, permanently = false)
        account = user && Etc.getpwuid(SUIDManager.convert_xid(:uid, user))
        gid = group ? SUIDManager.convert_xid(:gid, group) : account&.gid
        return unless gid

        Process.initgroups(account.name, account.gid) if account && Process.euid.zero?
        permanently ? Process::GID.change_privilege(gid) : Process.egid = gid
        return unless account

        permanently ? Process::UID.change_privilege(account.uid) : Process.euid = account.uid
      end

      def convert_xid(kind, account)
        return account if account.is_a?(Integer)

        Util.public_send(kind, account) or raise Puppet::Error, "There is no #{kind == :uid ? 'user' : 'group'} #{account}"
      end
    end
  end
end
