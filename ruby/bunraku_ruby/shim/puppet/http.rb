require 'net/http'
require 'openssl'
require 'uri'

module Puppet
  # Puppet's HTTP client, with which functions and Hiera backends reach other services as this host.
  module HTTP
    extend Bunraku::Incomplete

    class HTTPError < Puppet::Error; end
    class ConnectionError < HTTPError; end
    class TooManyRedirects < HTTPError; end
    class RouteError < HTTPError; end

    class ResponseError < HTTPError
      attr_reader :response

      def initialize(response)
        super(response.reason)
        @response = response
      end
    end

    Response = Struct.new(:url, :nethttp) do
      def code() nethttp.code.to_i end
      def reason() nethttp.message end
      def body() nethttp.body end
      def read_body() yield body end
      def success?() code.between?(200, 299) end
      def [](header) nethttp[header] end
      def each_header(&block) nethttp.each_header(&block) end
    end

    # The files of the trusted authorities, and of this host's certificate and key.
    SSLContext = Struct.new(:authorities, :certificate, :key)

    class Client
      include Bunraku::Incomplete::Instances

      REDIRECTS = [301, 302, 307].freeze
      REDIRECT_LIMIT = 10
      OPTIONS = %i[basic_auth ssl_context include_system_store metric_id].freeze

      def self.own_context() SSLContext.new(Puppet[:localcacert], Puppet[:hostcert], Puppet[:hostprivkey]) end

      def get(url, **details, &block) request('GET', url, nil, **details, &block) end
      def head(url, **details) request('HEAD', url, nil, **details) end
      def delete(url, **details) request('DELETE', url, nil, **details) end
      def put(url, body, **details) request('PUT', url, body, **details) end
      def post(url, body, **details, &block) request('POST', url, body, **details, &block) end
      def close() nil end

      def request(method, url, body, headers: {}, params: {}, options: {})
        (options.keys - OPTIONS).each { |name| raise Bunraku::Unsupported, "The HTTP option #{name}" }
        url = url.dup.tap { |copy| copy.query = URI.encode_www_form(params) } unless params.empty?
        response = following(method, url, body, headers, options)
        yield response if block_given?
        response
      end

      private

      def following(method, url, body, headers, options)
        (0..REDIRECT_LIMIT).each do
          response = exchange(method, url, body, headers, options)
          return response unless REDIRECTS.include?(response.code) && response['Location']

          target = url + response['Location']
          unless target.host.casecmp?(url.host) # Credentials are for the host that they were meant for.
            headers = headers.reject { |name, _| %w[authorization cookie].include?(name.downcase) }
            options = options.reject { |name, _| name == :basic_auth }
          end
          url = target
        end
        raise TooManyRedirects, "#{url.host} redirects too often"
      end

      def exchange(method, url, body, headers, options)
        request = Net::HTTPGenericRequest.new(method, !body.nil?, method != 'HEAD', url.request_uri, headers)
        request.basic_auth(*options[:basic_auth].values_at(:user, :password)) if options[:basic_auth]
        connection = Net::HTTP.new(url.hostname, url.port)
        secure(connection, options) if url.scheme == 'https'
        Response.new(url, connection.start { connection.request(request, body) })
      rescue SystemCallError, SocketError, IOError, Timeout::Error, OpenSSL::SSL::SSLError => e
        raise ConnectionError.new("The request to #{url.host}:#{url.port} failed: #{e.message}", e)
      end

      def secure(connection, options)
        context = options[:ssl_context] || Client.own_context
        connection.use_ssl = true
        connection.cert_store = store = OpenSSL::X509::Store.new
        store.set_default_paths if options[:include_system_store]
        store.add_file(context.authorities) if File.exist?(context.authorities)
        return unless File.exist?(context.key)

        connection.cert = OpenSSL::X509::Certificate.new(File.read(context.certificate))
        connection.key = OpenSSL::PKey.read(File.read(context.key))
      end
    end
  end

  module Network
    extend Bunraku::Incomplete

    # The older way to the same client.
    module HttpPool
      Connection = Struct.new(:base, :ssl_context) do
        def get(path, headers = {}, options = {}) request('GET', path, nil, headers, options) end
        def head(path, headers = {}, options = {}) request('HEAD', path, nil, headers, options) end
        def delete(path, headers = {}, options = {}) request('DELETE', path, nil, headers, options) end
        def post(path, body, headers = nil, options = {}) request('POST', path, body, headers, options) end
        def put(path, body, headers = nil, options = {}) request('PUT', path, body, headers, options) end

        private def request(method, path, body, headers, options)
          options = options.merge(ssl_context: ssl_context)
          Puppet::HTTP::Client.new.request(method, base + path, body, headers: headers || {}, options: options).nethttp
        end
      end

      def self.connection(host, port, use_ssl: true, ssl_context: nil)
        Connection.new((use_ssl ? URI::HTTPS : URI::HTTP).build(host: host, port: port.to_i), ssl_context)
      end

      def self.http_instance(host, port, use_ssl = true) connection(host, port, use_ssl: use_ssl) end
      def self.http_ssl_instance(host, port) connection(host, port) end
    end
  end
end
