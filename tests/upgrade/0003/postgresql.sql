SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.bridge_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.catalog_entries (
    key bytea NOT NULL,
    destination text NOT NULL,
    state text NOT NULL,
    version integer NOT NULL,
    written_version integer,
    due_at double precision,
    tried_at double precision,
    failures integer NOT NULL,
    error text,
    remedy text,
    knowledge bytea
);
CREATE TABLE public.compatibility (
    oldest_release text NOT NULL
);
CREATE TABLE public.deletions (
    id bigint NOT NULL,
    operation_id bigint NOT NULL,
    destination text NOT NULL,
    name text NOT NULL,
    run_key bytea,
    links integer NOT NULL,
    due_at double precision NOT NULL
);
CREATE SEQUENCE public.deletions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.deletions_id_seq OWNED BY public.deletions.id;
CREATE TABLE public.destinations (
    name text NOT NULL,
    paused_by_operator boolean NOT NULL,
    resumes integer NOT NULL,
    reported_at double precision,
    report text
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    state text NOT NULL,
    received_at double precision NOT NULL,
    changed_at double precision NOT NULL,
    destination text NOT NULL,
    digest bytea,
    run_key bytea,
    replay_id bigint,
    producer text NOT NULL,
    key_name text,
    sender text,
    kind text,
    event_type text,
    event_time text,
    job_key bytea,
    job_namespace text,
    job_name text,
    run_id text,
    size bigint NOT NULL,
    cause text,
    reason text,
    datasets text,
    payload bytea
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.leases (
    name text NOT NULL,
    holder text NOT NULL,
    epoch bigint NOT NULL,
    expires_at double precision NOT NULL
);
CREATE TABLE public.ledger_column_links (
    source_key bytea NOT NULL,
    target_key bytea NOT NULL,
    job_id bigint NOT NULL,
    first_at double precision NOT NULL,
    last_at double precision NOT NULL,
    is_current boolean NOT NULL,
    source_id bigint NOT NULL,
    target_id bigint NOT NULL,
    exact_copy boolean NOT NULL,
    source_field text NOT NULL,
    target_field text NOT NULL
);
CREATE TABLE public.ledger_datasets (
    id bigint NOT NULL,
    upstream integer NOT NULL,
    downstream integer NOT NULL,
    written_at double precision,
    read_at double precision,
    system text NOT NULL COLLATE pg_catalog."C",
    project text NOT NULL COLLATE pg_catalog."C",
    short_name text NOT NULL COLLATE pg_catalog."C",
    sort_name text NOT NULL COLLATE pg_catalog."C",
    fqn text NOT NULL
);
CREATE TABLE public.ledger_jobs (
    id bigint NOT NULL,
    drawing bigint,
    drawn_from double precision,
    drawn_until double precision,
    description bigint NOT NULL,
    described_at double precision,
    destination text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL,
    integration text,
    job_type text,
    owners text,
    source_code_url text,
    sql text
);
CREATE TABLE public.ledger_runs (
    job_id bigint NOT NULL,
    id bigint NOT NULL,
    started_at double precision NOT NULL,
    ended_at double precision,
    state text NOT NULL,
    run_id text NOT NULL,
    error text,
    log_url text
);
CREATE TABLE public.ledger_table_links (
    source_id bigint NOT NULL,
    target_id bigint NOT NULL,
    job_id bigint NOT NULL,
    first_at double precision NOT NULL,
    last_at double precision NOT NULL,
    is_current boolean NOT NULL
);
CREATE TABLE public.ledger_uses (
    dataset_id bigint NOT NULL,
    writes boolean NOT NULL,
    job_id bigint NOT NULL,
    first_at double precision NOT NULL,
    last_at double precision NOT NULL,
    is_current boolean NOT NULL
);
CREATE VIEW public.lineage_columns AS
 SELECT s.fqn AS source,
    l.source_field AS source_column,
    t.fqn AS target,
    l.target_field AS target_column,
    l.exact_copy,
    j.destination,
    j.namespace AS job_namespace,
    j.name AS job_name,
    to_timestamp(l.first_at) AS first_seen,
    to_timestamp(
        CASE
            WHEN (l.is_current AND (j.drawn_until > l.last_at)) THEN j.drawn_until
            ELSE l.last_at
        END) AS last_seen
   FROM (((public.ledger_column_links l
     JOIN public.ledger_datasets s ON ((s.id = l.source_id)))
     JOIN public.ledger_datasets t ON ((t.id = l.target_id)))
     JOIN public.ledger_jobs j ON ((j.id = l.job_id)));
CREATE VIEW public.lineage_jobs AS
 SELECT j.destination,
    j.namespace AS job_namespace,
    j.name AS job_name,
    j.integration,
    j.job_type,
    j.owners,
    j.sql,
    r.run_id AS last_run_id,
    r.state AS last_run_state,
    to_timestamp(r.started_at) AS last_run_started,
    to_timestamp(r.ended_at) AS last_run_ended
   FROM (public.ledger_jobs j
     JOIN public.ledger_runs r ON (((r.job_id = j.id) AND (r.id = ( SELECT ledger_runs.id
           FROM public.ledger_runs
          WHERE (ledger_runs.job_id = j.id)
          ORDER BY ledger_runs.started_at DESC, ledger_runs.id
         LIMIT 1)))));
CREATE VIEW public.lineage_links AS
 SELECT s.fqn AS source,
    t.fqn AS target,
    j.destination,
    j.namespace AS job_namespace,
    j.name AS job_name,
    to_timestamp(l.first_at) AS first_seen,
    to_timestamp(
        CASE
            WHEN (l.is_current AND (j.drawn_until > l.last_at)) THEN j.drawn_until
            ELSE l.last_at
        END) AS last_seen
   FROM (((public.ledger_table_links l
     JOIN public.ledger_datasets s ON ((s.id = l.source_id)))
     JOIN public.ledger_datasets t ON ((t.id = l.target_id)))
     JOIN public.ledger_jobs j ON ((j.id = l.job_id)));
CREATE TABLE public.operations (
    id bigint NOT NULL,
    action text NOT NULL,
    actor text NOT NULL,
    state text NOT NULL,
    created_at double precision NOT NULL,
    finished_at double precision,
    matched bigint NOT NULL,
    processed bigint NOT NULL,
    subject text NOT NULL,
    "position" text,
    error text,
    result text
);
CREATE SEQUENCE public.operations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.operations_id_seq OWNED BY public.operations.id;
CREATE TABLE public.processes (
    destination text NOT NULL,
    id text NOT NULL,
    as_of text NOT NULL,
    version integer NOT NULL,
    written_at double precision,
    seen_at double precision NOT NULL,
    columns_digest text,
    columns_written_at double precision,
    description bytea NOT NULL
);
CREATE TABLE public.runs (
    key bytea NOT NULL,
    destination text NOT NULL,
    job_namespace text NOT NULL,
    job_name text NOT NULL,
    run_id text NOT NULL,
    key_name text,
    producer text NOT NULL,
    due_at double precision,
    lane smallint NOT NULL,
    taken smallint NOT NULL,
    tried_at double precision,
    first_received_at double precision NOT NULL,
    last_received_at double precision NOT NULL,
    replays integer NOT NULL,
    amended_by bigint,
    history bytea,
    memory bytea,
    folded bytea
);
CREATE TABLE public.samples (
    minute bigint NOT NULL,
    received bigint NOT NULL,
    delivered bigint NOT NULL,
    failed bigint NOT NULL,
    pending bigint NOT NULL
);
CREATE TABLE public.tallies (
    name text NOT NULL,
    subject text NOT NULL,
    shard integer NOT NULL,
    value bigint NOT NULL,
    changed_at double precision NOT NULL
);
CREATE TABLE public.usage (
    hour bigint NOT NULL,
    destination text NOT NULL,
    producer text NOT NULL,
    runs bigint NOT NULL,
    links bigint NOT NULL,
    calls bigint NOT NULL
);
ALTER TABLE ONLY public.deletions ALTER COLUMN id SET DEFAULT nextval('public.deletions_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.operations ALTER COLUMN id SET DEFAULT nextval('public.operations_id_seq'::regclass);
INSERT INTO public.bridge_version VALUES ('0003');
INSERT INTO public.compatibility VALUES ('0.1.0');
INSERT INTO public.destinations VALUES ('shop/us', false, 0, 1798272347.4135919, '{"health":"degraded","holder":"host-19433-0af8","pace_per_minute":4800.0,"calls_per_minute":391.5637936064851,"events_per_minute":189.84911205162913,"last_success_at":1798272344.1853695,"last_error":"UNAVAILABLE from CreateLineageEvent: Fault injected into the emulator","last_error_at":1798272347.3526273,"remedy":"The bridge keeps every event and tries again by itself. If this lasts, check its network path to datalineage.googleapis.com:443, and Google Cloud''s status page.","next_probe_at":null}');
INSERT INTO public.events VALUES (7, 'skipped', 1798272341.7115014, 1798272341.7115014, 'shop/us', '\x01a2ad7cc60d175bbe058e3cd0df572fb448ff5a', '\x312068b3699e639e01a2ad7cc60dcfba51074b684f2e440d', NULL, 'dbt', NULL, NULL, 'run', 'START', '2026-12-25T13:56:05.261713Z', '\x312068b3699e639e', 'dbt-prod', 'shop.analytics.shop.customer_value.build.test', '01a2ad7c-c60d-734e-ad18-39a4bde3df04', 1261, NULL, 'a dbt test', 'postgres://db.example.com:5432/shop.analytics.customer_value', '\x28b52ffd60ed036d1300a6667225008d58076ef2c0f224c5d069aa6e9e5f78e1b0c41105f3b38da1c017efe3cac3ffffff0f2b680064006700ee38777c9057dc6195f81251dd79a0859bd4c87ab29347d10c4a8671b86f24e36aefdef159bcbca9e9511eb72735632a321c67ae981e7dcc56097ef41508779c294be7974b0b021283ad58fef034468b1cb6685cb4704f9316ce72da8a9cc6b97b4fa6946953fa95d7ae0c65c69d999c26055955fd8040121878844e8c3bd66bbf5c6230907e69a0e0eeb4cefc6ea4339daf5467723e9a9a9894faf2bbbf494b22fef2690233064f2debe4ee92fceca3a709794c8fcec8bcf5cbf1832f3f7977fce6f45e716f59e92343f94aee99f67df64bf5a8b1d658fb2b4bf586357c9b92634b3408d4cdf19a06747a390ed8588ee841cbd1907041b9688c1635ad33bf58297d6bcc94ba5f9ea1649886410bd698ee9b3bf29ace04da568199d4c82025c933c2300edb9c2577bf1d291991a9faa5baac01d5336d8a01a516180c6919c000d08a2598b39ae530b12d66ea64090b0dd5a106229f96107a8e67359a7caba187b16413c5e50d83160eb7b37d5260a26deb97d319a1fd900e049b287a3a3671c908e182a4c3580f84f15664c8e7bcd6dc5d2250ead67a17a5eeca5056023e2030426310b33ca5e02ab001a23223c3263cb9048c31b0342d38448ec198e76f28a6568b0883db087349401cb4da216601280d1d1cb82dc103e897b936879084307b415c8528dcb2c803814a398611193c7f016d188f2bc38f70498e8cb3e7c033502b8fc26024dff7baf7b225ab6bed663fed568c2dcf8186e3d0380291b916ccd279354169f205034aa8270ab0309927be0ba134cf2ac90fba7bb6ad65410f');
INSERT INTO public.events VALUES (12, 'skipped', 1798272341.97113, 1798272341.97113, 'shop/us', '\x01a2ad7cc60d899c7fe5a90e1ca9c78af0b2b7a3', '\x312068b3699e639e01a2ad7cc60dcfba51074b684f2e440d', NULL, 'dbt', NULL, NULL, 'run', 'COMPLETE', '2026-12-25T13:56:05.261739Z', '\x312068b3699e639e', 'dbt-prod', 'shop.analytics.shop.customer_value.build.test', '01a2ad7c-c60d-734e-ad18-39a4bde3df04', 1264, NULL, 'a dbt test', 'postgres://db.example.com:5432/shop.analytics.customer_value', '\x28b52ffd60f0038d1300d6667325008f56070eccce912ca1b91b91cd0cc87c73f7ebfff7a0376618785cbc8b2f9b4bffff3fac6b006500670038777c925fdc61a5383351fd812286abd4c87ab29567d10ccaa671b8ef24e36aefdef159ccbca9e95922b72b35632a321c67be981e7dcc560a7ef41709779c294be7991b400c1218141608ec05f38807d468d2c3188e93180e6a10c6b39eb6a4c779eede9509c9b42dfd4b76652833eecce43429c8aaea07041081814fe8c4b863bdf6cc210e06901f325070775a677e77d299ce5faa3339234d554c4a9df9dd5fa529119ff954815983a796b572774a7e36d2d39444a647e764de7ae6f8c1979fbc3b7e737abfb8b7ac3492a1fcc53dee99f67df64c75a9b1d658fb2f4c7587357cdb9263533449d4edf11c077c7a3d0fe8580fe945ebe1907041c9688d2635ad33bf582d7d6bcc94ba679ea16c1a87450cd69aee9b7bf29ace04da76a1a9d4c82045c973d2340edb9c2977bf1d293991a97aa6baac37d5336d8b01a51a1a2c6919d000d08a29d8b39cf534b12d6eea64090d0fd5234722a196307a0f68399a7cab23a8b1a42345e60e8b1810b7b37d5260a26deb99d339a11d914f041d49823a3a71c908e18ae4d35890a4f1566cc8f7bce6dc5d2250ead67a17a5eeca505e023e2030426310b33ca5e02ab001a23223c3263cb9048c31b0342d38448ec198e76f28a6568b0883db087349401cb4da216601280d1d1cb82dc103e897b936879084307b415c8528dcb2c803814a398611193c7f016d188f2bc38f70a98e8cb3e7c033502b8fc26024dff7baf7b225ab6bed663fed568c2dcf8186e3d03802913918ccd279354169f205034aa8270ab0309927be0ba134cf2ac92874f86c5bcb821e');
INSERT INTO public.events VALUES (19, 'rejected', 1798272342.124212, 1798272342.124212, '', NULL, NULL, NULL, 'other', NULL, '127.0.0.1 python-requests/2.34.2', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 11, 'INVALID_EVENT at job.namespace', 'job.namespace: is missing; send text of 1 to 4,096 characters', NULL, NULL);
INSERT INTO public.events VALUES (15, 'delivered', 1798272342.0358012, 1798272344.0891445, 'shop/us', '\x3edaf8749fa0019cdc863488826ec32581306b71', '\xa4c3ed04a95a3da13edaf8749fa05b17f08606e0e210f57d', NULL, 'other', NULL, NULL, 'run', 'COMPLETE', '2026-03-01T08:05:00.000000Z', '\xa4c3ed04a95a3da1', 'tests', 'done', '3edaf874-9fa0-5d4e-aa9a-4f0b34f64575', 411, NULL, NULL, 'bigquery:shop.mart.done_in
bigquery:shop.mart.done_out', '\x28b52ffd609b006508006651392520ab560763434b3327249930c60b3fef48700487659940a0a6f3f677a245805f010600d60a30002c002f001343a7a4c2fe25e1bdda4b5b7e7df158300c0a1a03d4b28ee018e71ee45ec23d041c731c3b34aef93b4ff2619b2bfc4b92bf531cdd38296aefb4777e55afb6b2e59ef11d32275f0ad52d145f868884fc9d2348eb7acb05ee19194bc1d073901e07e2a4874105848c9f08310725057b1009094676fe1e09fa52bfbcf7a5beda3423862974820ddcdaabd4dad56d7365d1d7d1aac431a001f4ac1346336db48639d6b488696d53321c81dc92d24c27c37100279644f5ab3a84080d00f76417443466168774f1580076aec50d8daa67bdaad1e72c0a6e0c566bcab909800c');
INSERT INTO public.events VALUES (18, 'delivered', 1798272342.1026814, 1798272344.3583522, 'shop/us', '\xaa12a5357580d4140f6c49f56760cec236098e8f', '\x2348f99874421257aa12a5357580925a67217a5977e315d0', NULL, 'other', NULL, NULL, 'run', 'START', '2026-03-01T08:00:00.000000Z', '\x2348f99874421257', 'tests', 'open', 'aa12a535-7580-56bc-9d6b-bf02401082fd', 356, NULL, NULL, 'bigquery:shop.mart.open_in', '\x28b52ffd6064002508002691382510ab580786cfdabd134a2e080b01ae894c36688a298a88b35c709217e20179130100001c082d002c003000149c16192113f62b0cef9356d9d2d71d4681932029eb0bbbecbedda758875986589670ebfece93e4d0e609bf129442fe4e3154a348c9af06adf1abfaa49329cbf8fec4c857a33a85e2eaf0909ebf3304e55c6fa9a159c685060ea7586605dc3a1ef6242202063d8986ada219600da2818e81f0efd14157ea95f7aed4579b22b4b0444ef0815b7b5306d569f3c4a02ba34d0747010da0e38c2c9a2542736c996b10cbd9a2b4f003724b926619170c053831049a5fd5a30b00f76417446c8cb00ed2868c46859c5e15ee73f681fb82d59a726e022003');
INSERT INTO public.events VALUES (16, 'failed', 1798272342.0544763, 1798272344.3583522, 'shop/us', '\xd317074278be319da5b5cbc6d43d669724607fa9', '\x83c874d33e8bff73d317074278bef5668094bae7a065e70b', NULL, 'other', NULL, NULL, 'run', 'COMPLETE', '2026-03-01T08:05:00.000000Z', '\x83c874d33e8bff73', 'tests', 'refused', 'd3170742-78be-5dc8-ace3-85340fbc0395', 420, 'INVALID_ARGUMENT from CreateLineageEvent', 'INVALID_ARGUMENT from CreateLineageEvent: Fault injected into the emulator', 'bigquery:shop.mart.refused_in
bigquery:shop.mart.refused_out', '\x28b52ffd60a4007d08005691392510ab580786efdaad93c523c8284f85d552679cce5104c0d6e15720ca4203f833010000000830002d002f00d43265a4bef88a827bb577c6e9eb0a87627160c020980feb09bc303b871dc40e04b3869900c3ccdd9b9a1c3636a55f09367277daf04a924e7ba5bdf2ab7ab5b5ad7b24255f0bd51f68df06c814ddbde19b753d4e0c52d7fb68ba58fa02030dc3e8c189c68158d3f031084a0eeb087a189378f84134d2dda58278e92beef1d2af4649b8f46452cfa15b7375dad56d6c8a22de46ab8f96021a409455b2883d198d61cc98067bd626a7a521afe334893de5a281f0a88ec0fa55dd090e00f764174434e61787a4f15803766ec60e51d5f76ab606a186a027504263b05a53ce4d0064');
INSERT INTO public.events VALUES (1, 'delivered', 1798272341.5319521, 1798272343.6294303, 'shop/us', '\x01a2ad7ca7f33fd9691636e27cf2d7f08d617424', '\xf7fbbca56fada60401a2ad7ca7f341adc4e46c8cd5488b20', NULL, 'dbt', NULL, NULL, 'run', 'START', '2026-12-25T13:55:57.555774Z', '\xf7fbbca56fada604', 'dbt-prod', 'dbt-run-shop', '01a2ad7c-a7f3-72d4-bbcd-c0ce3660b42d', 740, NULL, NULL, '', '\x28b52ffd60e4019d0d00161b542500ad56073ebc33cbc1d5a4a5b90b64b2888b41b001787e47fcffdafdffe3cac3ffffff0f2b4a00480048008d8483ffd118b83bad33bf2be94ce72fb0527e71c7b9e38bfce20e2be5cc83833bce94a5f3cc1f0ec643c146306f80a6298aa2668a5c14b9047b446d35b6a4f6b4bb77653e326d4bff12503aced34051c39cee9b5bf29a4e04da36c1a9d4d8406a92a7c4711cb6394fee7e3b52b25e9ba97aa6baacd7c667f16d9de045a9bb32948f9ea9aa17083c180d099d1877acd79e79744a6843aa4bac61ac61ff05ca33d59f86e1db961c9b52af8534c48cb008d46cf11e056cbdda022ad6427ad05a28245c50466c6252df5d4e08ad33bf582d7d6bcc900c25a5ee99e7d5336d0b01a51c0e8eb40c700068c594a6ad673527b6c54e9d0d8263e1557a127183e02349898e4f5c3242b820d9a695884c6fc549bef6d873776950317f1a2862b89ded930c08dab60625202042c454dd03b9701564806d7620dc9598b4e21b2dcc91b380d5ae1163096e6de55707ac09e4178c9a93868164d5f4382090d3520142151a55019f9f039a91b624fa3d4eb9a764bca78f64e9fc916eaacb2b38c0e46590740a425bcb8c1e');
INSERT INTO public.events VALUES (14, 'delivered', 1798272342.0129561, 1798272343.6294303, 'shop/us', '\x01a2ad7ca7f36e3f376dcd7a1085a2aa02c41545', '\xf7fbbca56fada60401a2ad7ca7f341adc4e46c8cd5488b20', NULL, 'dbt', NULL, NULL, 'run', 'FAIL', '2026-12-25T13:56:05.262445Z', '\xf7fbbca56fada604', 'dbt-prod', 'dbt-run-shop', '01a2ad7c-a7f3-72d4-bbcd-c0ce3660b42d', 739, NULL, NULL, '', '\x28b52ffd60e301950d0006db532500ad56073ebc33cbd19715a5b90b64b21263103000787e27e27fedfefbb8f2f0ffffffc30a4900470048000f05841ff218b83bad33bf3be94ce72fb0567e71c7b9e393fce20e6be50cc4833bce92a5f3cc130e1c057682b903f43c2d6a0b725c04390583404d35a6a2e6b4bbb7c48464da96fe25b2699cf5408b35dd37f7e4359d09b4ad422351e3821225cf49d3386c73a6dcfd769464bd364bf5cc7459af8dcfe2db4ac18a4a5765281f3d334d371080381e133a31ee58af3df313da91e9115b8c2df65fa03c33dd590cdfb6e4d8957a6da423a684499e668de730606bd51a90a11ad17b548321a18212620b16f5dde58cd03af38bd5d2b7c61cc95052e99e798601d3336d0b0195161a2c6919d000d08a2bab2947b526b6c54d9d2b6181e1493425e2f640278a141d9da86484503db22d9442b2782a2ee46b8f397797071373673d50c3ed6c9f7444d0b695ce25202042c454dd03b9701564806d7620dc9598b4e21b2dcc91b380d5ae1163096e6de55707ac09e4178c9a93868164d5f4382090d3520142151a51019f9f039a91b624fa3d4eb9a764bca78f64e97c916eaacb2b38c0e4658f741e025ecb4c19');
INSERT INTO public.events VALUES (2, 'delivered', 1798272341.5870047, 1798272343.9869893, 'shop/us', '\x01a2ad7cc603118e3f063a71ece6fd6f31298afa', '\xd971acbd537ace2e01a2ad7cc603609805539607c25bd094', NULL, 'dbt', NULL, NULL, 'run', 'START', '2026-12-25T13:56:03.363606Z', '\xd971acbd537ace2e', 'dbt-prod', 'shop.analytics.shop.stg_orders.build.run', '01a2ad7c-c603-7da6-b5aa-7ccfeef86a0f', 2169, NULL, NULL, 'postgres://db.example.com:5432/shop.public.orders
postgres://db.example.com:5432/shop.analytics.stg_orders', '\x28b52ffd6079075d1900366d8526f09056072e6b9df5b63ff22254b7e37b807f2eec43c29de221741e8f3d3228851978069e7a017a0078007b004f562cf8defdbe293d5969054377582fbe2aaaf8a8fb6b5bdadae29460a61a552deeaaaa69f3d79f0724e2a61a5b4bd4f434ba41c930eeb6b5e05ba9477f71ef68738578f8c95fdc2feef8a25f28dc2fce149d5f9f3c104c20a88df509a8811ed0a33d1a0745dcc399441ef6380c7a9ae7ee3dcd09a69dd1bf048e8569aed39b2abe393a969c15c77d0e391d38b6d4975228e5ee1bb633c6d7716ce94d09e37e555730981014dc42e7bd1daba5bece8070e0d0f04f0a0eee4eebc4cf5a1ad3f94bf52667a533c6a4f9eb374ebc213dfaeefea6b688f7eb12c66dcc955ad6e9ee16f85195966654911e9d9669ebd7ef830f077de1449076065e23009f66cf00146003d083b001010919941147e240fd5833dad6882b18d26cbf8ea16498a64122cd61ba2d6eca81996a6c305be069611877298c2dee6e3b66592d55555f953b4502ce94947a4696d77432d0294b35e25cbfaacb6a2986a1a4d93629cd0cdb29f794760ac531551b51cacdf8e11bd531ed0c049a1f981bb50c600068bd17ed610d7b98d8d465ea6c0c0f1151f32081a83b8a51c2de8b40063d29618f068aeb4d8344246c63ea4902893655bf4ea78576453e10d840d0a36313998c1032887c24ec11491e8b12f99ee73477970b34db5a2da3d9320c65db477d55879ce638cdf92fab7ad39c6b3b03c768a8c10d5288908c888c882449da204262906258071280f0b91ec420468888482012490c459244510a740ca510045a1205f20ad7372e6892c34cbc2534702482e163cea13279c451dc7dcd894677929d9a01f0ed0b307eacc0e832617deb1bf1fc464b7c2474f2b1518cc43354361b330151e91b1b8bc75d54301d64feedf5d9d08d67dcfd07940dc8f62f23d12cc32391a912dbb061a12688a4639d3ff547858c0ddcf0db711c04c8a0fb25908652f60ba543706ec2ede28dcb8aae0e6fb263aab66d4054371ca5cc43bf9ede7bef1379b813c86711eaef484de3637c82802800a9a51d555f748b3d41f97be94a00e0fd924ce52a6a4f4b0994997c9b67727c296b359ef9e6a61cb554e3f77b49616a8d3eab');
INSERT INTO public.events VALUES (3, 'delivered', 1798272341.6121843, 1798272343.9869893, 'shop/us', '\x01a2ad7cc6065d9350f9f6bb596abba1d868b4b0', '\x397fcc782319324001a2ad7cc606a20431b2a0ef6616bc2a', NULL, 'dbt', NULL, NULL, 'run', 'START', '2026-12-25T13:56:03.620241Z', '\x397fcc7823193240', 'dbt-prod', 'shop.analytics.shop.broken.build.run', '01a2ad7c-c606-70a2-a85c-5cb0b712d26c', 1939, NULL, NULL, 'postgres://db.example.com:5432/shop.analytics.stg_orders
postgres://db.example.com:5432/shop.analytics.broken', '\x28b52ffd6093068d1800d62c8526e0b05607f6479df5de1e6d7aa25988207032367adb0186ef301e44a03be3537018638c31c20b7a0078007b00bf6f4e4f566ac1d01d568baf8a2a3eeafeda96b65a30f8b61b27de981e7d8daa99bbaa6adafcf5081291384d8dad274af334ba41e938eeb6c5e05ba947bf71ef68738578f8c96fdc2feef82edf50b85f9c293abf4e7920a040501beb1350247a22a9411e27491c04a2482216414c8a9ee8eead99144c3ba3bf099a3cd568c9c47c2d953a969c16078e3df5a515e7e1783c1e8e8773f70ddb19e3eb38f6f4e68471bfaa2b1850080a8ea1f3de8ed5525f6740387068f829050777a775e267318de9fca67a93d3d21963d2fcf5bb3f4d67e2fdfa84719b73a7965573f70c7e94a5a779b14c8f4eccb4f5ebf7c175da17d5c2bb0dbab633706c0be8126968e03d02306a160d40013620bd081b1090904129812690d4b44efc62cd685b23b66048b3fd3a86d2719e169134c8e9b6b8290747536383398327c671dca530cedcdd76ccb25aaaaabe2a778a049c2939f5bc605ed3c98073fdaa2eaba518869266dbe434336caf54da2b1587a6da0badd0d531ed0c049a1f9c7b6919e000d07a2d5ac41e1639b1a9ebd4d9181e22a214c9089ac00746098b1281c7a2f74c98f44871fd691189846d4c3d4930d1a6ead7e9c4d0b6c828021f4982747c229311421691d184412e93c7e244bee841cfdde502cdb656cb68b60c43b971c7b4eda3beaa4b5083a006fd9b55fd095ea8b18d528a54402281884852983620424294516707128030ca1cc5242544229148920ce5a4288574a51802a74459af4b78ab66261166b52f29090e790cecb98a7cdbc6c996db30a75c4a9077d4d6004073b5e1e77dc0b9225a63caa349047d1fd4f96c27ff210c90d6641f0c72a06348ad3f6d275f8cb6f0eda3352e033ed1ed3a09ebe74cfef711adada76a983bd36f8f15070ad74ff5c2b7a844091c0ebb3a407a6d536f48325beae73a4b29f045b3f04fe4c17e260bcb4191efe532221cde5ebc50fdb6a60c8964e98cee6e4f54f412440757ec7524b861da29691de6012171c8906c2c3e01f0b9696a870a1c5015bf5fe814a06b9aa206');
INSERT INTO public.events VALUES (4, 'delivered', 1798272341.6270695, 1798272343.9869893, 'shop/us', '\x01a2ad7cc609971e62e44f18a2d169f17cf3c73f', '\x99040bff165ec1a901a2ad7cc60981b3f52dfa0111b6d04d', NULL, 'dbt', NULL, NULL, 'run', 'START', '2026-12-25T13:56:03.711811Z', '\x99040bff165ec1a9', 'dbt-prod', 'shop.analytics.shop.attainment.build.run', '01a2ad7c-c609-7430-9585-4a0a5e60b084', 2205, NULL, NULL, 'postgres://db.example.com:5432/shop.mart.country_revenue
postgres://db.example.com:5432/shop.analytics.target_attainment', '\x28b52ffd609d078d1b00d6709027f0ae5807d68508196fe58e3a36296feafbd1c7773e9f2efe9da212fc07768d0bf34d6413d9e80b8500800085006c2b1adb54abf1b585d8cb2ae6ba6dbb83512f8b9d030e63dad1580ee5ee69259e4d1b2fd33a1b36654c8b55de6dd36a779f1a94a3c26a7c7c6518cce0674908aa2edb4bdf9a41fa4d758e56ab0fb0a1fca6fa6d8ed0f20d45f5db5a46e7dd270e0393874ce33e2149114982bc46543d1c55439a38a667929ec7144dafced89c34e50c7f137cf1a5144a79758d65ede2ee1df982f3bab877db130a260304bfd0792fc76ab3bb2f1c183430fc130283db0b379ddf6c7f725658bb9854bbfb8db33517a4f0d521c69878ef7e5ddc07dd8b65c55e1dd330abf0352d950bd27999b6defd42cbbd296374c26e5869be58d8af7ee1bca0acb4d25675ab5adc556c1166f7ac51ce04cf24b1228fe401a9471291d663498704911e1c6b86cebbb3adb1357bf7b62404458f723c0962b6cd590384d5f82c0dd3f30241d5cdba31af6e396ab2da6cdbee364781202f9e960b643a1728a65d35b656efb6cb6ab3a72d4935fbe43535eb09380ead4e3ba75c3aab05a558e794b6103be59d4271b06a2d94e25ce8bc7620e759c759a763db9b72e6806a0ed0b5b00c800068bd166f7aa26782226717aaf32d38405091c88a1eec8011a41e47c42179a206057924d123ba478f724458ee0cca818b7256ef4ee78572454e94153d1e0d8e517c64b4ac879213e4695820f0891009272845af2e15a8666bb50fd5ecd396b430bbdbfe909e243de9dfb8edd193aee54c47b6902c144b121845ac890375a8c11132c8504023c188480a9a36204242945268071280f09130e5a4344322128824094aca4941692107a5b0082644141a29de191c9cec63ba5c4ba7e36c82e17d5e138a3a99d1ed4e7304b106bf032207707a6d6c47e407c6965c9f35032fe837c7d7a0b9ad20d6641319707a5237d644854460676c2e436f4424f73574fa0bb2a4a61abefdff63e44a56ac11670004264b84e05da5a0d37b090caa1a2a8dab927761c0d4937802803583b1edccb406c5ae6cf58158fbc513a497a2401c8b5c807f634095381cb39794fda4619f9221038f253c33c3297e6b89b05c376615b1c1a525e6c5d521e677b561648abacb94e3104d73147d7413bbe084d4e8fcb2a60b88d296fff22eb5ef2589d85dde135038837a8b1ec1349ba93017fad18b75c88e48aa46fb855fb0ae7d8b1a');
INSERT INTO public.events VALUES (5, 'delivered', 1798272341.651085, 1798272343.9869893, 'shop/us', '\x01a2ad7cc60a8cce140a6425e65e78da28e502fc', '\x663b00532852e50401a2ad7cc60a4d0efc57ade776fae61b', NULL, 'dbt', NULL, NULL, 'run', 'START', '2026-12-25T13:56:03.804369Z', '\x663b00532852e504', 'dbt-prod', 'shop.analytics.shop.customer_value.build.run', '01a2ad7c-c60a-7f2c-87dd-167078713538', 2627, NULL, NULL, 'postgres://db.example.com:5432/shop.analytics.paid_orders
postgres://db.example.com:5432/shop.public.customers
postgres://db.example.com:5432/shop.analytics.customer_value', '\x28b52ffd604309851f008637a4260091e6018827d3349138b6819076f36de14f09630c5728330250c5b7ff1e9fb219faffff1f5e970097009600f44255b0520cc5d69b67189bffaea086f2e719d20a4e5b291d9f479be10dc3b23a6fe924ade2beed92f066cff827b6d4a4f0ba2ca9eea86085eeda4c6ed745f1f6e6d20312799695eeab6b418e77713ecfcb8f313adb0bab6f9ebfc4db4e400da76f9e67fd125e7c73f13ceb7d2bf5e6168903cbc4ed686e51913c2010c53da02789bc476489488e1439120992fcf95bd4a2eb6bde3701db4a273364933ac908ea2450505020c00c58de1aeacc1e7f66a34e3e61749e9c4f13b32cbed449d76d2dc8daa4ac4d4a312dbffa5ca73ad5698065c828eab5a4281d2745b18ca61bfebc03ffd6f0e65a7e0569a591bd5dde90603940704ca539bfb4f87af38705850808770b82823faf966a8831af2bf5cde56e52eab706addb9bfb73687d46666f5e6964f7e4eaa7b5fc7946c34b7d15929756f3d84a4de938ebc6de5cc7f93c9083445cf4fc63fd37e2b1ac74716734c53ccfcb57eb8c3fc72ff7c4b8ae4b7a091b164baa33d5504f304c7a2996f9e7755d186ed249dbe59e5f30e87d67f5f482815fe943b57665a5ded6dbe5d3e2ebe838ebc66e567447c75ac43a22bbdb624c9d26759219b04929cbaa65b6529b5127c97cca6f51fd175ab10c1981b303d6ceac75605d0397ebfa9a85ba259e7cf919f000549b339ce4408ef4c8bff9b1d43d4850501e914734a14ca0892472e69c501c295d260e8424b239e420910afcfac27950d5bfd69b578aa94f4d09122189e4f11292ce94313a90294d9cc765021d3999508211e4cfa743ddd85aecd48d1d1de7e6b9ae8fe1f576b9247251e422f74dbb1c7251c6afd1f2333cba403eaa408812a577a44aa4381509843815ca8c4e9c916812058087a8c191428a90908888244941732042628c6276071260b0a1a48441680c33918c4412484439292c31a403a53602d28a5adba7254e7a31f4c4123ac1418061e09c0c36a46185e366ceb50501e23b063300d0f610137b72809e966b079eac7df731f4a2e846a2d57000b209e5201822fd7995e5e46a72e7b191b7ec4ba37543081c5953a374f227f1db902c25f12e7e297cd4f1769b14a6e45543c5c9ccddab178f303973a81f6d62731a2821d472fcdc94058faa3b097c401f2529c374521c548a143619d202b3fa8f8b7ee6af1d0664607a255c8668071f6174a85c15cc4c11e75bf17107e9002f784c91821f82ab971c0f3bae18c0332d22dc31f8bc1a834fe5cb0f1234e367fe045da5476be8906a5884601a3cf689f72323fa890b10c1afbc4efcbcd926825009229d20a2cf344903186fb0182d5cfed1b0a8a18c10f6dae5a02cb4ae8ea3bfb540afba3fab44fd84a1dad57e0f2b6059a3cf2a');
INSERT INTO public.events VALUES (17, 'delivered', 1798272342.0749307, 1798272344.3583522, 'shop/us', '\x9a03bc23b17081a2302ea0f0b72558b567d8c809', '\xfcbcf165908dd18a9a03bc23b1705c015cb6078f68774952', NULL, 'other', NULL, NULL, 'run', 'COMPLETE', '2026-03-01T08:05:00.000000Z', '\xfcbcf165908dd18a', 'tests', 'false', '9a03bc23-b170-51f8-b42e-666f58d15f9e', 414, NULL, NULL, 'bigquery:shop.mart.false_in
bigquery:shop.mart.false_out', '\x28b52ffd609e007d08003691392510ab580786efdabd134a2e0806792aac963ae3748e220036acc3c92fbf041d130100001c082f002d0030000b9d911afb1505f86a2f6de9eb8bc7827160d020a00feb096e710e360e26dc83710ce198f3dc3b3c4fd2c33653f8953672788ae5852645ed9df6ceafead556b6f0cf947c2d547fa0f83640a4e7f02c23adeb2d31709dc468b1549c0251c3408926721c87f113785822621ae6069887219e7c102e2a0e0f15f4a55e81ef4b7db569ca8527748a0edc1aacd406d56d3365d1d7d16ac4504003e859258c66da688f39f69a645adb941686446e69d24c27c38110278ec8fa559d15010e00f764174434e6168784f1580176eec53849d55b55b37ea5c34fbb28583008ada9746b0119');
INSERT INTO public.events VALUES (20, 'pending', 1798272345.3162942, 1798272345.3162942, 'shop/us', '\xf2d70f4bbabe86362158831009eb3acf6ed7249a', '\x80cfa3e7f28dde4df2d70f4bbabe62e91586210be4130163', NULL, 'other', NULL, NULL, 'run', 'COMPLETE', '2026-03-01T08:05:00.000000Z', '\x80cfa3e7f28dde4d', 'tests', 'waiting', 'f2d70f4b-babe-5006-89fd-bc04cc58cc18', 420, NULL, NULL, 'bigquery:shop.mart.waiting_in
bigquery:shop.mart.waiting_out', '\x28b52ffd60a40085080056d1392510ad5607a6652c614e4872618c97e79ec97684de998122e89a41fc4ffa0f029a080000e04030002e0030005323e364bafe65a17dd22a1b9e7923d270201c3c0a640473856d76db62dbb391c42e815d0c679db7f30423b4d9c2bf0474f2768a5f8d2225698db4c633d5279d4cdba14839c3503d82e2ea2081d0dbf9393999376c9034a4d03d3494720189f79ec57b8a7dd08a2482673176178b21072d4821ed40e4486f8f0cba52bfb477a5ceb029be862b727210cc589b9206d569b3a5d115c2a6c4510003e838298e66f960cedae5b0c772b2081b96386e586996d1014970134fde3c53fd090e00f764174434e61787a4f15803766ec60e51d5f76ab606a186a027504263b05a53ce4d0064');
INSERT INTO public.events VALUES (6, 'delivered', 1798272341.6870108, 1798272343.9869893, 'shop/us', '\x01a2ad7cc60c780057cd0d7dc62c8283d4b61d7b', '\x11c327d9067ccff501a2ad7cc60c6207beb622f694b851df', NULL, 'dbt', NULL, NULL, 'run', 'START', '2026-12-25T13:56:04.028899Z', '\x11c327d9067ccff5', 'dbt-prod', 'shop.analytics.shop.customer_history.build.snapshot', '01a2ad7c-c60c-7f1a-87a3-2bc2f68da726', 1794, NULL, NULL, 'postgres://db.example.com:5432/shop.analytics.customer_value
postgres://db.example.com:5432/shop.analytics.customer_history', '\x28b52ffd6002067d1800066d8626e0b05607f61770d67b9fda68a8cd6b048133f9012b27c0e06618a711e80ebe0a8c18638c31e079007a007d0095cde0ebaab83ee9e5b6c6666c49f6c3574b7345afc43d27d574fa063e6a3a23f1d945af75f6e77840a0c64ad754a5891aeda4e93810f7c5646cab58bf816f792d4b8939ce6fe0716e19a76f28e071b6aa4acf5e8120a850aa0df689c94422798f7b3c308240075481bcf6a016bde71dbe35b4926b63f437014d35ae966aa996c36fdcb62ece9e6553915217f8ecba824185a0e0984a316e696f75f68a8302e581a081f2570a0ee2c574aef49beb6ed24b5b17b45a67ffa90bec1c9c6d0657b1e2c36772ac2e4dd1e942c54a31f4dab3e328b16f5c9b31cde048a9386dbd6449b2166715978c156e8b8a180e4b9a37a858a30b8d91655b40d3a3a1497c24d2ebf62692a44da2f86813c9949a342150048aba5a9aa3b4187dadccd5ba67cfd2749cc73d200e72ba6f6e4cec4a196a570e8ec64a2759994c318e03719573e6f0b7a5352baeeb7af0b95ad620c35e4933a639664a42b6ecd9f5696fd5b234dda4a825b9df6271b7580034f64e0003005906d7736d0c846a413878ea29e004548b2ddc6b4f7b8eec0a3b963a068888178953124d4f4aaf396244d22234459a7c22c9feb80744e276aee224a06a57f6ec95626a5fe67b484f14395a3eb24d2949ed315fa439a6486c3232e38bd073f8b950ad6bed6dd5ba2d4b73039f6bdf589d5d8f2007410efa37ecfae3207c0359a8819141ca28422381888c2429742042620c72b20712807099988449181963906082996082993cb3b8c56aa5b8824544996f4701f98a4c3a3167b484370e130c7b73339f909f3e146ec29c973c03dd393800a49f49c5d63d80d1d16a24db3f51f7a568f05b74bb3f2f6836d2373bd591d2998691ce45620f49932f50e21a2996437e00fe24ec88c7a63bf932f5395b8113b84607bef2a66366d86a9b936d53c3cd12017d2e1d6cfb9180f30d0be42325eee0b9f30c28708d92823bc7e838f1cb27cd450cd66b62b0870ebcaf78e5727c90c905fc83b256ac876f520744588c3cf69c72e404304aa886d42fac0ae0d77ab30a');
INSERT INTO public.events VALUES (8, 'delivered', 1798272341.737829, 1798272343.9869893, 'shop/us', '\x01a2ad7cc603d867f8b0a3a830c132b4fddcd52c', '\xd971acbd537ace2e01a2ad7cc603609805539607c25bd094', NULL, 'dbt', NULL, NULL, 'run', 'COMPLETE', '2026-12-25T13:56:03.498483Z', '\xd971acbd537ace2e', 'dbt-prod', 'shop.analytics.shop.stg_orders.build.run', '01a2ad7c-c603-7da6-b5aa-7ccfeef86a0f', 2172, NULL, NULL, 'postgres://db.example.com:5432/shop.public.orders
postgres://db.example.com:5432/shop.analytics.stg_orders', '\x28b52ffd607c07851900662d8626f08e58074e2fd3546879da4664b30ea0861c8bcfa650ae24388d8df1401f101c6c069e81e7bd7d0078007b00960bbe977edfa49eacd482a174582bce28aef8acfb6b5bdaeae2a460b69c5531975dd7b4f9ec90e30191aa1a5d5356f530da41d934d26d7bc1b75a8f3e23bda3cdf5e1e1279f917e71c7373d3321fde26cd17976038a8142c302038195c12ee1903c24938773385204911c0f050235e86911e44097ded5a460da17fd4c0cd35cab57557c736c30392d8dfb1a7236706caa2fadd0caa567d8ce1667c7b1a937298b7b761d81802230f00b9df776acd63abb824101c3c24f1928b8745a277ef6d298ce67ae3b392d9d2d26cd67bf71e20cead177e9af6a4cbc67a72cae6b2ed5b256978ec1cfb23435270bf5e8bc4c5bcf7e1f7cf8c95df14c8f7e26cf9140a81b3481923689dea34d24123628214fe489fab15eb4ad115b30a4d99e1d43d9348e7b40dcd3745bdc164353d5e860c6e079691ae95a18632edd76ccb25aebbace2ee91307385b92ea395d5ed3a940ab4cd588733dbb2eabb51a869266eb24353374afdc57dc2b954655ed442b37e3876f23d731ed0b039a1d9a3bb50c680068bd150e6a4e839ad8d66dea740a0e1093f322c9d43dc51869ef41608b9e8c3487134576c73d2011b6b1f5a40045dbaa67a7f342db22a10774a2c8d1d1894d4608db434291e69822afc5887cd07b9c4b970934db5a6da3d9360c65db679d5d8f1ef73ceef933ecbae39e6bfb02c768a8c10d5288908c888c8824499a03204262906258071280f0b91ec420468888482012490c459244510a740ca510045a1205f20ad7372e6892c34cbc2534702482e163cea13279c451dc7dcd8996ee243b3503e0db1760fc5881d165c2fad637e2f98d96f848e8e463a3188967a86c366602a2d23736168fbba8603ac802dcebb3a11bcfb8fb0f281b90ed5f46a2598647225325b661c3424d1049c73a7fea8f0a191bb8e1b7e338089041f74b200da5ec174a87e0dc84dbc51b97155d1dde64c7546ddb80a86e384a99877e3dbdf7de27f2702790cf22d4df919ac6c7f804015100524b3baabee8167b8222f8d29500c0fb2599ca55d49e96122833f936cfe4f852d66a3cf3cd4d396aa9c60fe24b85d56bf4a906');
INSERT INTO public.events VALUES (9, 'delivered', 1798272341.7682965, 1798272343.9869893, 'shop/us', '\x01a2ad7cc609fea37323956af5ea5bc868f21feb', '\x99040bff165ec1a901a2ad7cc60981b3f52dfa0111b6d04d', NULL, 'dbt', NULL, NULL, 'run', 'COMPLETE', '2026-12-25T13:56:03.784668Z', '\x99040bff165ec1a9', 'dbt-prod', 'shop.analytics.shop.attainment.build.run', '01a2ad7c-c609-7430-9585-4a0a5e60b084', 2208, NULL, NULL, 'postgres://db.example.com:5432/shop.mart.country_revenue
postgres://db.example.com:5432/shop.analytics.target_attainment', '\x28b52ffd60a007bd1b0006b19127e090aa0ef60743e0b0fdaad42aa456fb5f36cd15ff70ca39364233c3429b628920618619e6c3018700810085001db6a956e36b0bb19755cc75dbf666a35e163b071ac674d3613594bba7a578366dbc4ceb6cd894312d5679b74dabdd5d7a4c900aabf1f1956190839f259fa7ba6c2f7d6b06e933d5395aad42c086f299eab73942cb3316d56f6b199d773f88385870606828c83adc2b2414354922ef015514a47a441110c99122879220e9d5199b114d59839f09975228e5d53b2c6b1977efc8179c57c6bddb9e50103140f00b9df772ac36bbfbc2814103c31f4160707be1a6f399ed4fce0a6b19936a77bf7176c705297c75883126debb5f19f73df76259b157c734cc2a7c4d4be582745ea6ad77bfd0726fca189db01b569a2f16f6ab5f382f282badb455ddaa1877175b84d93d6b9435d8560296c499507072261269399684449188e25835e8bc3bdb1a5bb3776f4b3e0ff426c88b1e66db9c353c588dcfd2303d2fcf53ddac1bf3ea96a326abcdb6ed6e731608f2e269b940a6738162da55636bf56ebbac3673da9254b34f5e53b39e40d3d0da7473caa5b362508a6d4e690bb153de299406abd64229cd85cdebe6699e6d9c6d3af2c501db9bb2c601d51e9e6b6119f000d07a319ee4408ef444ceee53e75b789098249005510c81109c1c88043271a0c71471261015dda13741262c7706e5c04539ab77a7f342b922a5c98228eac1118a8e8c96e54c528a380f4b043a3122a10423e8d5a502d56cadd6a19a75da92166677dba9e845d18bfe8cdb0ebde85ad6e8c8189165e26802218925b1234d0275a8c11132c8504023c188480a9ae6204242945268071280f09130e5a4344322128824094aca4941692107a5b0082644141a29de191c9cec63ba5c4ba7e36c82e17d5e138a3a99d1ed4e7304610d6e07c409e0b4b5311d910f902da93ed10c82a0df1c5f83e6b68258934d64c0e949dd58131512819db1b90cbd2991dcd7d0e92fc8929a6af8f6ff8f912b59b1469c0110982c11827795824eef2530a86aa834ae4ade8501534fe20900d60cc6b633d31a14bbb2d50762ed174f905e8a02712c7201fe8d0155e270cc5e52f693867d4a860c3c96f0cc0ca7f8ad25c272dd9855c40697969817578798dfd5869129ea2e538e4334cd51f4d14dec82135263f4cb9a2e204a5bfecbbbd4be97246277794f40e10cea2d7a04d36ca6c25ce8472fd6213b22a91a0562f805ebb56f5103');
INSERT INTO public.events VALUES (10, 'delivered', 1798272341.800517, 1798272343.9869893, 'shop/us', '\x01a2ad7cc60af4ae9cf0d69cdfbac0207813ca51', '\x663b00532852e50401a2ad7cc60a4d0efc57ade776fae61b', NULL, 'dbt', NULL, NULL, 'run', 'COMPLETE', '2026-12-25T13:56:03.859572Z', '\x663b00532852e504', 'dbt-prod', 'shop.analytics.shop.customer_value.build.run', '01a2ad7c-c60a-7f2c-87dd-167078713538', 2630, NULL, NULL, 'postgres://db.example.com:5432/shop.analytics.paid_orders
postgres://db.example.com:5432/shop.public.customers
postgres://db.example.com:5432/shop.analytics.customer_value', '\x28b52ffd604609b51f00b637a527f090e801568cb6adc07ab5311656fdbecea47d3ee363026604a631d8b197f7b0381287c5615a0299009800970095156dbd547cdd798ed2f96f2b662a879e63b522bdb6d212babc1aee32aeabf39e6f564b6ecc653362d9337e8a6f456bc45e9e556bac68e3c32e26bb2cab78bb73e90189c0ebcef71676c58e7f923e0fcc8f2f3a5f2c5adf40ff89f7a5883a52df40cffa67b4f806037ad61bb3d59d2f54161e24202212308df30b698a502293f780a024021f5125223952e448244872e87fd58ab69f79df0477be9963a3f5cd466029818282028166d0f2d651e7f6f8311c9672eaa233f59ca2da75b1c552daee7bc5e6686d8ed6aae9f9d6674b59ca52032dc75655af67556949abaa6174e570e81afc7bc39debf956acd6467697794342e500c12fb6e6fcf362cc9d3f2c284440b85710141cbabd55477c796dab6f327fb456bf37aaddeedca1c7eb3133bb736b23bf275b4fefe5d0313a62d55bd512929f37f3f84e5d6949edc6ee5c4bfa3cd083445ef4fc63fd58c473ddf9e4c6e87a791e9831ad310e1dffdc3423cb320926705c3cabce55474dc1402b56f1cc4fb32ccb78b4d2eab2071d83416f8c5a5f2d97f8b63ed86b5b77ea7ddd654e2fc61c2da9ddf851ab6ef99a8b9a46366c5f7cb114ad6f3683466b759bbdedda7a352c359b53f9afaadf52ad9663237877e0dab9390dd67607996bfb9905bb279e6c791af000d89b359ee4408ef4ccc7f273eb7b98a8983c228f689a4cd024891c4aa7893325cbe44448329d430f12b1c0afb1480f2cfbd875e7b65eec57548248482279fc84a643a7940e844a93f3b04cd199138d528c20874e1decc6f762c76eec684937d0b57d1c3177994ba217452f72dfb8cca11765fc193d5fc3230be4234a8426527a47a2c88943914488439950e9481a89a6288087a8b191428a90908888489282a6032042628c6276071260b0a1a48441680c33918c4412484439292c31a403a5b602d214b55e4e4b34e963e8c125f481831ec3e09c486c48c30ae7669a6b0302c4ee180c0040ef2146ecc9c1795aae1d79b2f6c7c7e89fa29b8b5603036413ca816018f4e7af2c8bab199d47b1bc655f0ead0d917164778dd2f9cfedb721594ae2ddfb5268d4f5760b294ce5d543c1c99cbb572f1e6170de503fdac4e4b45042a0e5e87353163c567792f9803e4ad286c948f1a8142dec65480bccea3f0efa79bf76189081e9957019a09d7c84d0a173d53033451c6fd5c70dd2b15e309e22453404972439deecb808004fbf8870c7e0e3ea193c2a5f3e88d58cf3f9937e9508ad4987d461418269f0d851dee38ce8112e40097e3975e2fccd8612c426887582897ea6c904c02283c57de1928e66450d6584bfd76e04659f757530fdad557ad5fd5979ea270bd5fe83f8b002be35fa5403');
INSERT INTO public.events VALUES (11, 'delivered', 1798272341.9492812, 1798272343.9869893, 'shop/us', '\x01a2ad7cc60c0c59109ed70a6003afe8433f26f3', '\x11c327d9067ccff501a2ad7cc60c6207beb622f694b851df', NULL, 'dbt', NULL, NULL, 'run', 'COMPLETE', '2026-12-25T13:56:04.263086Z', '\x11c327d9067ccff5', 'dbt-prod', 'shop.analytics.shop.customer_history.build.snapshot', '01a2ad7c-c60c-7f1a-87a3-2bc2f68da726', 1797, NULL, NULL, 'postgres://db.example.com:5432/shop.analytics.customer_value
postgres://db.example.com:5432/shop.analytics.customer_history', '\x28b52ffd600506a51800366d8727f09056076eb2b0b6b77d8b11aff5f69e82db2c87673944cc8a7d6c08816e5047519bc826b22a017a007b007e00187c5d18d727b5dcced88c2dc97ef86a69aee895b8e7a49a4edfc0c74c63243ebbe8b5cefe1e9008cc58e99aaa3291a39d341d07e2be978c6d15eb37f02daf6527628ef31b789c5bc6e99b0b789cadaad2b32750121a221c200eaa0e768b68f23ca2e7200f8c22f0015122af3da845ef7987ef0ca5e4da9afe2654e35aa9955a397cc76d4be3ec59361529a581cfae2f1c500a0c7ea914e396f65667a7402c4c44143c4cfc140384782f9d2bfde6ba9bd4d29606add6d97f4a033b07678bc155acf8f0981c2b4b5374b250b1d20bbdf6ec384aec1dd7664c3138522a4e5b2d59926cc619c6256385dba2a2c661497307156b74950dadc9b233a009d210417c26d2ebf608a449238822a4114ca6d4a419812450d4d5d21ca5d5f4b53257eb9e3d4bd3711e078938c8e9beb92fb12b6da85d4138192b9d646132bd380ec455ce98c3df96d6c4b8aeebc1e76ad9830d7b25cd98e6982714b265cfae4f7bab96a5e926452dc9fd958a7ba50290b177021800c8b203d7736d4d42b5241c3cf5147002aac519eeb5a73d4776851d4b5d8304c593c43989a627a5d71e513269119a244d3e91647f1c2452713b57711650b52b7bf64a2fb52df341a4278a1e2d1fd9a694a406994fd21e9324362999f145e839fc64a8d6b5f6b66add96a5b981cfb56facceae4790832007fd1b76fd7110be0159a8819141ca28422381888c2429d4012042620c72b20712807099988449181963906082996082993cb3b8c56aa5b8824544996f4701f98a4c3a3167b484370e130c7b73339f909f3e146ec29c977906ba737000483f938aad7b00a3a3d548b67fa2ee4bd1e0b7e8767f5ed06ca46f76aa23a5330d239d8bc42a92265fa0c435522c87fc00fc49d8118f4d77f265ea73b60227708d0e7ce54dc7ccb0d53627dba6869b2502fa5c3ad8f62301e71b16c8474adcc173e71950e01a251d778ed171e2974f9a8b18acd7c4600f1d785ff1cae5f820930bf80765ad580fdfa40e88b01879ec39e5c8096094500d298861ad8064ad37d5');
INSERT INTO public.events VALUES (13, 'delivered', 1798272341.9949896, 1798272343.9869893, 'shop/us', '\x01a2ad7cc606dc4e51282e48033cb0daecfa3775', '\x397fcc782319324001a2ad7cc606a20431b2a0ef6616bc2a', NULL, 'dbt', NULL, NULL, 'run', 'FAIL', '2026-12-25T13:56:03.666192Z', '\x397fcc7823193240', 'dbt-prod', 'shop.analytics.shop.broken.build.run', '01a2ad7c-c606-70a2-a85c-5cb0b712d26c', 1455, NULL, NULL, 'postgres://db.example.com:5432/shop.analytics.stg_orders', '\x28b52ffd60af048d160086ab8126f09056072e6b9df5b6ff62c489667e55a7b4c7177c0c518287d0793c76878352988167e0a9177700730077004f563a61e80eabc557c526beeafeda96b64e177cdb8d136f508fbe5655cc5d9bcdb4f9eb11242271991a5b5355e6697483d271dc6d7bc1b7568f5ee3ded1e6faf0f093d7b85fdcf159aea170bf3857747e7d416100a1da589f88289024490df23849e2201084246211c4a4e889eede9909816967f43501953a969c9303c7a6fad28af3703c1e0fc7c3b9fb86ed8cf1751c9b7a93c2b85f9b2714400c10fc42e7bd1dabadbebe7060d0c0f0431018dc9dd6899fbd34a6f39acd9b9c53678c49f3d7effe328d89f7eb14c66dcea55ad6ccdd31f8555353d332518fcecbb4f5ebf7c175da17d5c2bbdf37a99b3f0dbab633706c0bc8126988f21e0118358b28508051a417611401091994126802494debc42fd68cb635629aedd731948ef3b488a4414eb7c57d794de702edaac1c9d4d860c6e079711c772b8c3177b71db3acc0b97e6d2eabad18869266db2435336caf54da2b1547a65a0badd04ca66a9c3031df299b63da1907343b38d7d232c001a0f55ab4883d2c726257d7a9b32d38444429921134810f8c121625028f45ef9930e991e2fad3221209dbb87a7280a25dd5afd379a13dc928021f4982747c229311421691d184412c93c7e244bee841cfdda502cdb656cb68b60c43a971c7b4edabbe3697a006410dfa352b49a82191524aa00445261811199940e30120426294397c12a0f0c19ac4a43635134d306932cb6dcd62a59002ac4595f4cb9e1b563288d1d62512704a30e49df376fe00f4b3fb3367c017d61d351200dae84a9d9fccba6cad1a15dd4912be06bdbd6a08805e02ca926a640d2caec2546e51d894664b7d831e6f4230ae60cefea737c6797e94e47bf9e9f9225c2a8648dba22fcc696bc3100a4beb738f0d71e4291799f134ef326257b64b7bcdc48378620e4325585c0ff14fd5a80b7532a9f444ef95c2f0da24fc01');
INSERT INTO public.leases VALUES ('replica:host-19433-0af8', 'host-19433-0af8', 1, 1798272357.328183);
INSERT INTO public.leases VALUES ('shop/us', 'host-19433-0af8', 1, 1798272357.34988);
INSERT INTO public.leases VALUES ('upkeep', 'host-19433-0af8', 1, 1798272357.382337);
INSERT INTO public.ledger_column_links VALUES ('\x0bb2fce2f0b15c8d4d7dd47091a33e83', '\xa83c18c79196c924d6c7552c25ae7e26', 1676618458759822443, 1798206963.804369, 1798206963.859572, true, 843014131902667917, -6324152531314882268, false, 'amount', 'lifetime_value');
INSERT INTO public.ledger_column_links VALUES ('\x2b864121aac6e15e8dc78978de44fa59', '\xa83c18c79196c9248dc78978de44fa59', 1676618458759822443, 1798206963.804369, 1798206963.859572, true, 3136265803365015902, -6324152531314882268, false, 'country', 'country');
INSERT INTO public.ledger_column_links VALUES ('\x2b864121aac6e15eee19384b32f2fdd9', '\xa83c18c79196c924ce05570174ad695d', 1676618458759822443, 1798206963.804369, 1798206963.859572, true, 3136265803365015902, -6324152531314882268, false, 'id', 'customer_id');
INSERT INTO public.ledger_column_links VALUES ('\x5b2a7d57383aa716288ea92ce35ffc16', '\xb7a07977c88985f870f79b7691c79967', 3227176195031403894, 1798206963.711811, 1798206963.784668, true, 6569200820032284438, -5215034813122509320, false, 'revenue', 'attainment');
INSERT INTO public.ledger_column_links VALUES ('\x5b2a7d57383aa7168dc78978de44fa59', '\xb7a07977c88985f88dc78978de44fa59', 3227176195031403894, 1798206963.711811, 1798206963.784668, true, 6569200820032284438, -5215034813122509320, false, 'country', 'country');
INSERT INTO public.ledger_column_links VALUES ('\x85d2877e4c5c93403f841f1104dade41', '\xb7a07977c88985f870f79b7691c79967', 3227176195031403894, 1798206963.711811, 1798206963.784668, true, -8803825345039133888, -5215034813122509320, false, 'target', 'attainment');
INSERT INTO public.ledger_column_links VALUES ('\xd5502a5a8dd1f25b4d7dd47091a33e83', '\x0bb2fce2f0b15c8d4d7dd47091a33e83', -4969136035295356104, 1798206963.363606, 1798206963.498483, true, -3075911977079279013, 843014131902667917, false, 'amount', 'amount');
INSERT INTO public.ledger_column_links VALUES ('\xd5502a5a8dd1f25bce05570174ad695d', '\x0bb2fce2f0b15c8dce05570174ad695d', -4969136035295356104, 1798206963.363606, 1798206963.498483, true, -3075911977079279013, 843014131902667917, false, 'customer_id', 'customer_id');
INSERT INTO public.ledger_column_links VALUES ('\xd5502a5a8dd1f25bee19384b32f2fdd9', '\x0bb2fce2f0b15c8d5992bb6264a94025', -4969136035295356104, 1798206963.363606, 1798206963.498483, true, -3075911977079279013, 843014131902667917, false, 'id', 'order_id');
INSERT INTO public.ledger_column_links VALUES ('\xd5502a5a8dd1f25bfe2c2a1387264a42', '\x0bb2fce2f0b15c8dfe2c2a1387264a42', -4969136035295356104, 1798206963.363606, 1798206963.498483, true, -3075911977079279013, 843014131902667917, false, 'status', 'status');
INSERT INTO public.ledger_datasets VALUES (5923402281251083305, 1, 0, 1798206964.263086, NULL, 'postgresql', 'db.example.com:5432', 'customer_history', 'postgresql:`db.example.com:5432`.shop.analytics.customer_history', 'postgresql:`db.example.com:5432`.shop.analytics.customer_history');
INSERT INTO public.ledger_datasets VALUES (-6324152531314882268, 3, 1, 1798206963.859572, 1798206964.263086, 'postgresql', 'db.example.com:5432', 'customer_value', 'postgresql:`db.example.com:5432`.shop.analytics.customer_value', 'postgresql:`db.example.com:5432`.shop.analytics.customer_value');
INSERT INTO public.ledger_datasets VALUES (843014131902667917, 1, 1, 1798206963.498483, 1798206963.859572, 'postgresql', 'db.example.com:5432', 'stg_orders', 'postgresql:`db.example.com:5432`.shop.analytics.stg_orders', 'postgresql:`db.example.com:5432`.shop.analytics.stg_orders');
INSERT INTO public.ledger_datasets VALUES (-5215034813122509320, 2, 0, 1798206963.784668, NULL, 'postgresql', 'db.example.com:5432', 'target_attainment', 'postgresql:`db.example.com:5432`.shop.analytics.target_attainment', 'postgresql:`db.example.com:5432`.shop.analytics.target_attainment');
INSERT INTO public.ledger_datasets VALUES (-3075911977079279013, 0, 1, NULL, 1798206963.498483, 'postgresql', 'db.example.com:5432', 'orders', 'postgresql:`db.example.com:5432`.shop.public.orders', 'postgresql:`db.example.com:5432`.shop.public.orders');
INSERT INTO public.ledger_datasets VALUES (6569200820032284438, 0, 1, NULL, 1798206963.784668, 'postgresql', 'db.example.com:5432', 'country_revenue', 'postgresql:`db.example.com:5432`.shop.mart.country_revenue', 'postgresql:`db.example.com:5432`.shop.mart.country_revenue');
INSERT INTO public.ledger_datasets VALUES (3171643392316108450, 0, 1, NULL, 1798206963.859572, 'postgresql', 'db.example.com:5432', 'paid_orders', 'postgresql:`db.example.com:5432`.shop.analytics.paid_orders', 'postgresql:`db.example.com:5432`.shop.analytics.paid_orders');
INSERT INTO public.ledger_datasets VALUES (-8803825345039133888, 0, 1, NULL, 1798206963.784668, 'postgresql', 'db.example.com:5432', 'targets', 'postgresql:`db.example.com:5432`.shop.analytics.targets', 'postgresql:`db.example.com:5432`.shop.analytics.targets');
INSERT INTO public.ledger_datasets VALUES (3136265803365015902, 0, 1, NULL, 1798206963.859572, 'postgresql', 'db.example.com:5432', 'customers', 'postgresql:`db.example.com:5432`.shop.public.customers', 'postgresql:`db.example.com:5432`.shop.public.customers');
INSERT INTO public.ledger_datasets VALUES (5559700022796605855, 1, 0, 1772352300, NULL, 'bigquery', 'shop', 'done_out', 'bigquery:shop.mart.done_out', 'bigquery:shop.mart.done_out');
INSERT INTO public.ledger_datasets VALUES (-1073433304211281170, 0, 1, NULL, 1772352300, 'bigquery', 'shop', 'done_in', 'bigquery:shop.mart.done_in', 'bigquery:shop.mart.done_in');
INSERT INTO public.ledger_datasets VALUES (-8879533470885306169, 1, 0, 1772352300, NULL, 'bigquery', 'shop', 'refused_out', 'bigquery:shop.mart.refused_out', 'bigquery:shop.mart.refused_out');
INSERT INTO public.ledger_datasets VALUES (1506411189376796105, 0, 1, NULL, 1772352300, 'bigquery', 'shop', 'refused_in', 'bigquery:shop.mart.refused_in', 'bigquery:shop.mart.refused_in');
INSERT INTO public.ledger_jobs VALUES (5574079745593930480, NULL, NULL, NULL, 6196948420489704781, NULL, 'shop/us', 'dbt-prod', 'dbt-run-shop', 'DBT', 'JOB', NULL, NULL, NULL);
INSERT INTO public.ledger_jobs VALUES (-4969136035295356104, -3540208855767821079, 1798206963.363606, 1798206963.498483, -5506225579888142758, 1798206963.363606, 'shop/us', 'dbt-prod', 'shop.analytics.shop.stg_orders.build.run', 'DBT', 'MODEL', NULL, NULL, 'select id as order_id, customer_id, amount, status
from "shop"."public"."orders"');
INSERT INTO public.ledger_jobs VALUES (-2117245383121628126, 7837315849604778432, 1798206964.028899, 1798206964.263086, -7927851194609589281, 1798206964.028899, 'shop/us', 'dbt-prod', 'shop.analytics.shop.customer_history.build.snapshot', 'DBT', 'SNAPSHOT', NULL, NULL, 'select * from "shop"."analytics"."customer_value"');
INSERT INTO public.ledger_jobs VALUES (-1124722759060597811, NULL, NULL, NULL, 8252054007941943792, NULL, 'shop/us', 'dbt-prod', 'shop.analytics.shop.broken.build.run', 'DBT', 'MODEL', NULL, NULL, '/* *** */
select order_id, no_such_column
from "shop"."analytics"."stg_orders"');
INSERT INTO public.ledger_jobs VALUES (1676618458759822443, -6048151895889030739, 1798206963.804369, 1798206963.859572, 2063213193977727123, 1798206963.804369, 'shop/us', 'dbt-prod', 'shop.analytics.shop.customer_value.build.run', 'DBT', 'MODEL', NULL, NULL, 'with __dbt__cte__paid_orders as (
select order_id, customer_id, amount
from "shop"."analytics"."stg_orders"
where status = ''***''
) select c.id as customer_id, c.country, sum(o.amount) as lifetime_value
from "shop"."public"."customers" c
join __dbt__cte__paid_orders o on o.customer_id = c.id
group by 1, 2');
INSERT INTO public.ledger_jobs VALUES (3227176195031403894, 2428317488521786723, 1798206963.711811, 1798206963.784668, -3042804658047685108, 1798206963.711811, 'shop/us', 'dbt-prod', 'shop.analytics.shop.attainment.build.run', 'DBT', 'MODEL', NULL, NULL, 'select r.country, r.revenue / t.target as attainment
from "shop"."mart"."country_revenue" r
join "shop"."analytics"."targets" t on t.country = r.country');
INSERT INTO public.ledger_jobs VALUES (-4208389849723923208, 5998314985786996756, 1772352300, 1772352300, -3809874593735267600, 1772352300, 'shop/us', 'tests', 'done', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.ledger_jobs VALUES (-3750367398227898665, 8138608870414412184, 1772352300, 1772352300, -3809874593735267600, 1772352300, 'shop/us', 'tests', 'refused', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.ledger_jobs VALUES (-754875968880969295, NULL, NULL, NULL, -3809874593735267600, NULL, 'shop/us', 'tests', 'open', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.ledger_jobs VALUES (7156339348085506662, 0, 1772352300, 1772352300, -3809874593735267600, 1772352300, 'shop/us', 'tests', 'false', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.ledger_runs VALUES (5574079745593930480, 1894020901766536630, 1798206957.555774, 1798206965.262445, 'FAILED', '01a2ad7c-a7f3-72d4-bbcd-c0ce3660b42d', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (-4969136035295356104, -8586693635345978092, 1798206963.363606, 1798206963.498483, 'COMPLETED', '01a2ad7c-c603-7da6-b5aa-7ccfeef86a0f', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (-2117245383121628126, -7824498909271611677, 1798206964.028899, 1798206964.263086, 'COMPLETED', '01a2ad7c-c60c-7f1a-87a3-2bc2f68da726', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (-1124722759060597811, 7320191999942655747, 1798206963.620241, 1798206963.666192, 'FAILED', '01a2ad7c-c606-70a2-a85c-5cb0b712d26c', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (1676618458759822443, -6922635335883316044, 1798206963.804369, 1798206963.859572, 'COMPLETED', '01a2ad7c-c60a-7f2c-87dd-167078713538', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (3227176195031403894, 2747118052054083863, 1798206963.711811, 1798206963.784668, 'COMPLETED', '01a2ad7c-c609-7430-9585-4a0a5e60b084', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (-4208389849723923208, 332894954034124671, 1772352300, 1772352300, 'COMPLETED', '3edaf874-9fa0-5d4e-aa9a-4f0b34f64575', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (-3750367398227898665, -551739060987897978, 1772352300, 1772352300, 'COMPLETED', 'd3170742-78be-5dc8-ace3-85340fbc0395', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (-754875968880969295, 7770593491765041072, 1772352000, NULL, 'STARTED', 'aa12a535-7580-56bc-9d6b-bf02401082fd', NULL, NULL);
INSERT INTO public.ledger_runs VALUES (7156339348085506662, -4638713389399301861, 1772352300, 1772352300, 'COMPLETED', '9a03bc23-b170-51f8-b42e-666f58d15f9e', NULL, NULL);
INSERT INTO public.ledger_table_links VALUES (-8803825345039133888, -5215034813122509320, 3227176195031403894, 1798206963.711811, 1798206963.784668, true);
INSERT INTO public.ledger_table_links VALUES (-6324152531314882268, 5923402281251083305, -2117245383121628126, 1798206964.028899, 1798206964.263086, true);
INSERT INTO public.ledger_table_links VALUES (-3075911977079279013, 843014131902667917, -4969136035295356104, 1798206963.363606, 1798206963.498483, true);
INSERT INTO public.ledger_table_links VALUES (843014131902667917, -6324152531314882268, 1676618458759822443, 1798206963.804369, 1798206963.859572, true);
INSERT INTO public.ledger_table_links VALUES (3136265803365015902, -6324152531314882268, 1676618458759822443, 1798206963.804369, 1798206963.859572, true);
INSERT INTO public.ledger_table_links VALUES (3171643392316108450, -6324152531314882268, 1676618458759822443, 1798206963.804369, 1798206963.859572, true);
INSERT INTO public.ledger_table_links VALUES (6569200820032284438, -5215034813122509320, 3227176195031403894, 1798206963.711811, 1798206963.784668, true);
INSERT INTO public.ledger_table_links VALUES (-1073433304211281170, 5559700022796605855, -4208389849723923208, 1772352300, 1772352300, true);
INSERT INTO public.ledger_table_links VALUES (1506411189376796105, -8879533470885306169, -3750367398227898665, 1772352300, 1772352300, true);
INSERT INTO public.ledger_uses VALUES (-8803825345039133888, false, 3227176195031403894, 1798206963.711811, 1798206963.784668, true);
INSERT INTO public.ledger_uses VALUES (-6324152531314882268, false, -2117245383121628126, 1798206964.028899, 1798206964.263086, true);
INSERT INTO public.ledger_uses VALUES (-6324152531314882268, true, 1676618458759822443, 1798206963.804369, 1798206963.859572, true);
INSERT INTO public.ledger_uses VALUES (-5215034813122509320, true, 3227176195031403894, 1798206963.711811, 1798206963.784668, true);
INSERT INTO public.ledger_uses VALUES (-3075911977079279013, false, -4969136035295356104, 1798206963.363606, 1798206963.498483, true);
INSERT INTO public.ledger_uses VALUES (843014131902667917, false, 1676618458759822443, 1798206963.804369, 1798206963.859572, true);
INSERT INTO public.ledger_uses VALUES (843014131902667917, true, -4969136035295356104, 1798206963.363606, 1798206963.498483, true);
INSERT INTO public.ledger_uses VALUES (3136265803365015902, false, 1676618458759822443, 1798206963.804369, 1798206963.859572, true);
INSERT INTO public.ledger_uses VALUES (3171643392316108450, false, 1676618458759822443, 1798206963.804369, 1798206963.859572, true);
INSERT INTO public.ledger_uses VALUES (5923402281251083305, true, -2117245383121628126, 1798206964.028899, 1798206964.263086, true);
INSERT INTO public.ledger_uses VALUES (6569200820032284438, false, 3227176195031403894, 1798206963.711811, 1798206963.784668, true);
INSERT INTO public.ledger_uses VALUES (-1073433304211281170, false, -4208389849723923208, 1772352300, 1772352300, true);
INSERT INTO public.ledger_uses VALUES (5559700022796605855, true, -4208389849723923208, 1772352300, 1772352300, true);
INSERT INTO public.ledger_uses VALUES (-8879533470885306169, true, -3750367398227898665, 1772352300, 1772352300, true);
INSERT INTO public.ledger_uses VALUES (1506411189376796105, false, -3750367398227898665, 1772352300, 1772352300, true);
INSERT INTO public.operations VALUES (1, 'retract', 'anonymous', 'done', 1798272344.5530005, 1798272345.2510939, 1, 1, '{"job":"false"}', NULL, NULL, NULL);
INSERT INTO public.processes VALUES ('shop/us', 'ol-8e83c85d148931bb661de8eacc96557f', '2026-12-25T13:55:57.555774Z', 1, 1798272343.6294303, 1798272343.5414612, NULL, NULL, '\x28b52ffd20f1ed040062491e1e6035d601b07cbcf03629584310ca620bd4251a43a8e8385c9e404510045ccff34032523252841990acbacda3170688e070ab31a6c2f01dfd3818ae9eaf69e4205c7d597b4197bdaaac171927eea8c76c8629ec5e476f0c5fd1aca9742b5797cdc7ab4e211ffd312216cbc0a259bb7a02ac4d9ab5bca8ed4e0c0054182a530218e77f2769a3e65d83819c197c12609a41158860aa5b0c084506');
INSERT INTO public.processes VALUES ('shop/us', 'ol-f5a8f67566834e15ade2d6156e38eb8b', '2026-12-25T13:56:03.620241Z', 1, 1798272343.9869893, 1798272343.6998215, NULL, NULL, '\x28b52ffd60a700350800b690342250699c0388a0768b8c2d123bc15a9576fa54f6013cd458c3cf18c7de5de3cccc981929002a002a004f4b754f13aebac7f13e5d2356ce7311a334139619d58d8b8dd7b429b8507f3d194d59a33dd8ceb9239c0e2f129b7cd9ba1c1224491224397cfd29f4d7b369b0995ddcb1de1923c6718cede9ce323444c65919065f4fd8880a44e2ebba2e367e32aa7bfa97664fec2feacb82309611745146f4b6615013355b4592e3588fc7e1426dd088995db0a8c90d3e1d40518aa294e65c60ea1ecda713082802108fbaee6c96e1d30b061207011200492b00b42e1075302b0c952941fae55f0f19512fc5572d6344387f691ce3820303c327014c19c754b7841561c835c9');
INSERT INTO public.processes VALUES ('shop/us', 'ol-f61655034289e9cc6eacb4f94b3e93fd', '2026-12-25T13:56:04.028899Z', 1, 1798272343.9869893, 1798272343.6998215, NULL, NULL, '\x28b52ffd60a9009d0700f24f30214087b80dcbd6dfeda295b22e22e51121bc01a8d7cf4818b642ba11a582298a626e090977fbb041a1d7ec738665194a2b3ee69e1e80280451083f74289a8ee2d313028b03c2d16446669f7bfaa220a130381028be8e2eea0562e0ebbad9ec39d89a4f7f8250638e27ea495268ec3b2800149ac186fcf586c05f4786395e96f1c73a63434bbe6ef6f4669f33f4d22c74186a3645b79a4ebe7d7aefc38e29aba625b4a8e86d733ecac3c636438c62263b6a4c9972fbf0d7b1c1548958739ccd1f0111003c4b685107cbc2509912705ffe00256e8ce5099bb2981bc45ffa13175b620ef87c80a9c83155141c8134e49a64');
INSERT INTO public.processes VALUES ('shop/us', 'ol-3283d37ccbceb75702825fc250112b0c', '2026-03-01T08:00:00.000000Z', 1, 1798272344.3583522, 1798272344.1156194, NULL, NULL, '\x28b52ffd20728d020012451015a0276dad80c954223b1d4936ad6da982e878a83a4245e17ba2c9261f50a9040526c8fa25103bbbe5615dfdd24bfdcc9c153be8e17ba2c91fd40d8532a916301104003b09488a78a0ba9ec84d27');
INSERT INTO public.processes VALUES ('shop/us', 'ol-c8dd376fe908d0ced2f791f93c69ec37', '2026-03-01T08:05:00.000000Z', 1, 1798272344.3583522, 1798272344.1156194, NULL, NULL, '\x28b52ffd2078b5020002c510169017b801b48a04d32d545be49328b2bba247c5f9cf25c360f30387749c819759bf6a60da3d0bebead75eee89268f4e62c1742c4cae4af064f3099780c219a448bc0205006030b09380a48817aafbb2c47c02');
INSERT INTO public.processes VALUES ('shop/us', 'ol-2e7d338173753c4ee7da453d0d7682dd', '2026-03-01T08:05:00.000000Z', 1, 1798272344.3583522, 1798272344.1156194, NULL, NULL, '\x28b52ffd2074b502007285111690a76db6168a0e22d9bada281125f53f9f355fffb10445e12b5a71d9e5030c2939021365fd12c8a55df3b0ae7eebc69e877974f2cca5e3e12b5a71f903cba16088f402260204003b09488a78a1baef24a613');
INSERT INTO public.processes VALUES ('shop/us', 'ol-1ee6e0f01a3d8a39c97f9f29b35c7018', '2026-12-25T13:56:03.363606Z', 1, 1798272343.9869893, 1798272343.6998215, '2e77e3e6f7f0d91ca71f3b39efff6e9d', 1798272343.9869893, '\x28b52ffd60b000350800d6d033215069db06884069a58744fec4c6cfd2eba2d5aa0015195a90e877e8f0c9aaaa1a15290029002a009a8e625bcd26dd1e5d9f4bccc9b72476c8dc2a4d7362269be12c5da9ad82af8ecf5285b19cc6c9de08fc9803b1540e5e07cba3197490afee24f0d591598d975dbca1ced86f49d7bd8eced635432f4c61b330070657c7c6e8c4017175ddece51a6ccda33f61269de5b527e949723ceb1034e1d7abf940ad6f9ff56c070b0b6fab60833eb7ec426945b7dad1019084200961870a8a66a37874028144c0a1d16446665d3b7ac1002213004e2b50b42e1075302b0c952981fbe55f0f195b9f5284665de2bde13698f45bdfc60763cce70b4c458ea944892bca906b9201');
INSERT INTO public.processes VALUES ('shop/us', 'ol-e1b5c2e1bf1ca65515da22cb3efcb213', '2026-12-25T13:56:03.711811Z', 1, 1798272343.9869893, 1798272343.6998215, '3e643fe6ec42004464c3924485c78658', 1798272343.9869893, '\x28b52ffd60ff001509002612372250699c035007b5a4f0a6e83ec34eac95f7bc24888c0bf6e0a38d670d388dcc4ce8012d002c002b000b5326759db30adf3ac6f1bbfa42bc16c741c9ead5675d76afa8b88e9cdc5cf029e2d9f5c945a2746074cb1901ab1340526875a1bc38a9887ba1a72c4eada8a3f1ecce423cbb2a0963f29a33d8a3369438eeceab2f8fa1a19330eac40171f67dae9319ed755717489df6a54e6f71dd6bb6717a439af3795b6f2d3d8f15b6a598a995e1ec8dc6e15344c3429cbc06e9554e78f580631dc73a22eb0259c7ac5edd8020317060d6c5a8ca6378f583024402c2d93519009d2b40b92e1075302b0c9529410fcdbf1e32f03fdf8cedd630d26598b07ae16415202a4723f2252103ab9d380407a76df0c198f0f9005391632a51e08a64c830c9');
INSERT INTO public.processes VALUES ('shop/us', 'ol-eb6a9d08740f1271886d7a532022c29f', '2026-12-25T13:56:03.804369Z', 1, 1798272343.9869893, 1798272343.6998215, '8d3b7ba5f343c5e5212d52370070aa0d', 1798272343.9869893, '\x28b52ffd60a901ed0b00e6d94b20404fdbe34525696b45d847be3189929f5421666534dc361fa9f118a51cc3f0ba41003f0042002d911649bafe53d6fdab4492b56b03afb04417a5bc0c6b6bde655d2792fcdc61cc3ee5e863144572daf4fb5bc7d7fe8351ac4e6b876792da284e0fc5345f961601efa84e1d158c122def894e22844dbb0846cfaf1b85085b44d826fca58c3a23468c02d015ba53e63ab1552d25fd95d22b2c2574fc566492cc846792ba5473250d7c28d85ebb8511dbb3d000d9a6d3c88dcddb128c1626f24427d15a46794d9b7d8d58065da1c0e980e639220ff7fc7a9de50ad99e85028c00180c06001aa0bf57011717d9dae103fc1c6bd706949648cfea544b240b1aa7d1380d774a917817d644922101e20061e175d7d5ae25920d0b0a0f0e99a4b6c74320286492dcfbca2dfabc89240122011b004384d0a20e6685a1322518a7f9d743464569d656896db0cb5f41f8c37c50b7e3e763586b48431bce71c14d8c0018541ae36f209b7ab473ed8b17d727b14c19c7d45b020422906b9201');
INSERT INTO public.processes VALUES ('shop/us', 'ol-438e0d7b06931dcd55c18ef4880ad498', '2026-03-01T08:05:00.000000Z', 1, 1798272344.0891445, 1798272344.0504866, NULL, NULL, '\x28b52ffd2072a5020052051116a017b601a480c92e12d947da26d9862a880ea36a0c01c3e06312975d7ec08e8e143895f54b188776cdc2bafaad173b9ec19fc42b87d2c2c7242e7f60082898397ac42904003b09488a78a1ba4f24a613');
INSERT INTO public.processes VALUES ('shop/us', 'ol-56f7df44c186c50b81e8a0c32da3be8f', '2026-03-01T08:05:00.000000Z', 1, 1798272347.3530092, 1798272347.322212, NULL, NULL, '\x28b52ffd2078ad020002851016a0a56de4fff0b28b886c47da4a663b55f1f6b8ff57086bd9fce19092535899f51b209876cfc3bafab5977ba2c9a39358301d0f97c4c513d87cc0a53038831409ab05006030b09380a48817aafbb2c47c02');
INSERT INTO public.runs VALUES ('\xf7fbbca56fada60401a2ad7ca7f341adc4e46c8cd5488b20', 'shop/us', 'dbt-prod', 'dbt-run-shop', '01a2ad7c-a7f3-72d4-bbcd-c0ce3660b42d', NULL, 'dbt', NULL, 0, 0, NULL, 1798272341.5319521, 1798272342.0129561, 0, NULL, '\x28b52ffd20b925040092c81b1e60356e03161f12db8628e80c154c06030038cb234628f650d3288220e0028f92e0399bad9ff22cdbcd1fc2b36a627e6f7233406936c7b736cefd159003190205a140063a106380ef7427c1730324b23bfd9ea579d58113a1b6f9a7da16bed3d29cf427c0f76a8cb983e754db770206000ac30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd60d80065090096d54120404df3af79386a8c364bc2c85193cc343e322bd6deb224ba0a942e93611800083900390037004b21b7d2aa8fbc151830280820e0c8fefd970fd3c56472cef09926a2534ac4e87ac8485ea3f968af5689233b432f08442b8a5b69e4a5b11c110782ae1982079548d2a69e72ced4efc9382c1579496945ae7f23abfd6f3e8cd0185b6e01b4141d5d9c0f23b0f75a6b00afc5d6a2a10eda42010b5efcbfda078e7cafdb0463157cb8e152eff974cc68083a78a0e41a43532e859cd10a2a26ff7ad3e096cf62c12a61ae60a7432e470bca0bbf4a277f1905b9bd40fd67db77cb2745be10ad28dcf251946689fc8d505fb86e13b79ee87b9d818f4242e4fb8b3b38e289f6a52a7c020b0055283c528d82c5cc11b21a90d7ec37191ccd4c36c2b412248847d01c51453102', '\x28b52ffd606b011d0900d6923c223089e61813bc7a1fa51adb311909984d02e661c77b8d9d085d5effd3c62232225238320030003400acd1e5bd83751647558752d52a83eae0805339b04e36d7f2742823440a43747acd1a529bd637e231443fadf83d1f3a3b2e09f1d1836fc5f6496e3d77f424cf70adb1c714b7c497ce68103ae714e8a273f1b0168e29b6d4630b7b233eb28fbb9fe46bf7598e6617331704655631862214f366530ca25245ab5b703dfb7443bd0dce774f2747f06d36ad0a776e5b9f26f1060409814b029389fc00c022a178f08d22eb640d3dc92b0e0aa085ddd09cf024bf5004e8c76e7c9fe4df52d652d6d30df946da469a4dabc5011000732d9726432aae04449ac04b0bc0710933751ba820041bc38a639c3d875c54afa38b9b55c2c8595068f455f2');
INSERT INTO public.runs VALUES ('\x2348f99874421257aa12a5357580925a67217a5977e315d0', 'shop/us', 'tests', 'open', 'aa12a535-7580-56bc-9d6b-bf02401082fd', NULL, 'other', NULL, 0, 0, NULL, 1798272342.1026814, 1798272342.1026814, 0, NULL, '\x28b52ffd20bb150400b2481b1c70b56d0384d3df5bd53ac48190afcdafff8f102c444f11f92cfdff428d51e0395b693fa35965377f08cfaa0bf93dc9cd00a6991cdfba70ee8f3828297502291148a101411d7caf33059e1be090ddebd71ccdcb0a9c06b6cd3fd5a5e17b1dcd4b7f027cb74541cee039d9f69906008cc30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd608500e5070026d13521406bdc3b8f2d958541df16d1429d2fa123ed0e9522be45fbbf55b55d398661ce042c002e002c00d9927fdf53e58318a387264c21b7dcf29af5b84559ca2887a520cab263375bf262a3c3b0b0e1d16b19a5ce86ce520277aa697a91e3fc928bfa7f534128c51739551a28806a536d8c220e5d88ae85298bdef91618401004200a029c588e114c3565e4ffa817b2a53b7782d18d54c90c3bc7b6d1e6e01673c92ec43dc9521464d7b30d022dc7fb133b5ce89d011d5fc5e37fb69f3b95b67486850dee5fe7b1c2b9216e4eac3b2f52211cb4f48facc04e0c005528bcd4c186862416339bacc3ecb0e26c8c034cb91d179684ab45cd7154942d', '\x28b52ffd20f3c50400a20a221e6047ab03a3f0b59657879e216169693b09e2982206596e0b7f0f922008ba098cf15aeab59719e197b1472810df9444d3a6105316d4ef0fe85b0c08a0fb6af1cb9ab6ae5fb60f60825931ab83010e9b828d81187da9d7a7c0feb223093af8700171e28c339083197046327c248349456ae8b4f67d7c537e5fbbbefe528f0bfd1ef56e0a95c911020400720c5a09230fea4e2a0033');
INSERT INTO public.runs VALUES ('\xa4c3ed04a95a3da13edaf8749fa05b17f08606e0e210f57d', 'shop/us', 'tests', 'done', '3edaf874-9fa0-5d4e-aa9a-4f0b34f64575', NULL, 'other', NULL, 0, 0, NULL, 1798272342.0358012, 1798272342.0358012, 0, NULL, '\x28b52ffd20b9fd030092881a1a70c76dc6c3f6aa52073da082691054f5422224d162280f5015864f82e039bbb15ff26cdbcd9f816755b5fccee4e6616932c7b7369cfb432925028090511c45121c017cab3b089edb50c86ef57b94e65d034ec2dae69f6ac3f0ad9466a53f02dfac69cb1d3ce7dabe1306000ac30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd60df01ed0b00369b5121404bf43b8fae5ac798f0272af2e58baf03df4864f5f5dd7781a6467d6714453910480047004900cf89111ad10d5bc3d707ab15d22a39fa70ee726b80c081c0800141010043feebd772e2e61a4b244398964cb9e2ae9ec5a6daa5a2987bd2e3230cf9159c2e0e3e21eb44c834aafc106a3efc90806c2f7d865f7ee14f9dc9a9c1f4ef756a0343b6f6ebe2a910273e1a932e5dbed634c5bc7baa491c53d1c544fd429847da5ffbd1c2574e8d467416fb37629c7aaf471a7ca327317596a74f44dcea0a08e86158e8503f5a58380c2712906d02bf76ad798b61928828e70aa35cd2986a14b6544b7f4f36c7517a274b511a9620ddc4fe665eb2be618e47565c1d8db7d3e5b5cf5cac33e2dfc6ebfdcaa9215b079fd0574e73469461bf2a1290ed2fdcda57e0a468cc1951c8d36d24bf723a56bf8634e260c8e18ea7b805f9fa129f529f904211120094abf0a58e9185cc0b6d9d46fbb9d15c5319d07dade37a5c583f848566b26273ca8ab319b767ea4dfcd8129a1e37f15151b6', '\x28b52ffd603100b50500328c272240895607d8bc4d2376743296bd1c7239e6aa24da590d45d8fe2ff4d57746519403010fe6444e78655e391bcf5d992f2754fe7306ecc185c8a71da4010fe2f5090f9b080cb778d3effa504f2812010402030077a847c673ebb12beb0b16d955ccaac32a9245cba282b2ca1bf5c81c27af7cc6c0a4424bcb625b428de8462c2d066d37044a8643ebc596ebd983ebfa2823936fd4df7cae89ba6ce781ed8e070033c445f8fa21ca9e1f060d56f708eaba540051');
INSERT INTO public.runs VALUES ('\x11c327d9067ccff501a2ad7cc60c6207beb622f694b851df', 'shop/us', 'dbt-prod', 'shop.analytics.shop.customer_history.build.snapshot', '01a2ad7c-c60c-7f1a-87a3-2bc2f68da726', NULL, 'dbt', NULL, 0, 0, NULL, 1798272341.6870108, 1798272341.9492812, 0, NULL, '\x28b52ffd20ba250400a2c81b1e60356e0316cfcbcd431474860a268301009c4b3446a0bfaa6914411070014f82e039bbb15ff26cdbcd1fc2b3aa5a7e677233606932c7b7369cfb43845430520019a8388a643806f85677103c374022bbd5ef519a771d38116b9b7faa0dc3b7529a95fe04f8664d5beee039d7f69d06004bc30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd609a02fd0e00d6636822306bf483b88c7589bffaa046a4bff134ce0db6bb47e142b0fe8a5e449c818381010e5f005d005f00cf990b7d75693e8cfd3bc9a7deeb6e59cdf5849e11468070597a2192159d121b3b505a3553ae573f97b93540e04060c080a0008023fff56b1961d7cfe7e29c6e64abe66f51ce9ca79ae51ad5bce9ed6c71e46f38c4389c4af69991a1a9f243f73eb581235bfb751155891176faa5c394c51a4ae5fe41e5ee896ad371d53a51dc6acbb53f2d7c65e4f160e624cfa0af45f6ab867251d079a2e032a59253618fb98f9eeb4dc4003dcc9593119e9dc8e55cfb66356a3652aa64f653cd098e9022864524744b94d8881ac453a9e10e8f903321d205fb75716d24712211d92af05b6bb5f2efc1866a36452a265da25ab65709745a4ee9ec60b3e5d9627231b79ebdc99a6e50b6a415f7f9148df82111d95ee8199ef9853ff450461e0c7d8fb7d49d6b23ca5867ccbf8dd7fb959115d93a9c4a5f19a1748218f6ab2211d9fec2adfd06238a07a5131499ba9d9caf8c345b1a2610c192d6af17f858e4ebcc7c08722a2914eca8d1b50f03e19fa83330f51bd1b55383b0cd731dd4a11400ddabf0a58e9185cc0b6d9d8feb735345263c4ec431ad43205c5813080b2d425618ceabac68f5f694c16133898055c294df12ae1e37c75151b6', '\x28b52ffd609203c50f00169f6025106dca3146cb7745243ecb68e32cc53e44724c070bd0510287e56b86450c25150000003008530057005800ba56769fc13bef891472226fcad798f8402dbac8d3e6e2cc361f1a5f74cbd9379e682b5ead50ca5e5299c8786b3b81e45ae1adafa9e869f704156f542c3cd167a7385b6d4bfa49fabdf29993be639571e4140191845ae4c4a64510954dd2867b9c53cfcea01672b1dd71e2886b215b52cac65de95985740387010243c202c129a46bc9b5f4d633b873dcfa0cdec18116c679ec0e5104416f519a45721a12e31c8dd79e6bce5bde27e901d76a5d27cef43572711ca6ce65363aa56c0d7d4f63224fbcb28527badd2bb72da924f10364df9aa3b570d0c020a0d0604d6c88c40f67f08e81822ca9fb5aa738a7b8b333b0d5b94640b6a4f55a898b34d5457181e4abed0515102efbc26710bae9b220843ffbd9a9fd34b1335cacea64ea3308cfe01fd334a40a4fa552561525aa22694080a46b966c8dad4ff19e55c0ff512f2a46fca1fcf15854384716008b3d2b5535057140e0101890042a202082c31c9c07231dda1d1e444b0ab4d2dcee45fcf2158020a77432481600aaf14f48865aa582f082ab953695abaa425a9e84f7db22df1448888a25efd226c7e79337e011a4178ca6908a4b0012a4e8e9c2a50490bb3073db4049083ee00235b36fc1c2140ee1f7a0600470d08f96d69501');
INSERT INTO public.runs VALUES ('\xfcbcf165908dd18a9a03bc23b1705c015cb6078f68774952', 'shop/us', 'tests', 'false', '9a03bc23-b170-51f8-b42e-666f58d15f9e', NULL, 'other', NULL, 0, 0, NULL, 1798272342.0749307, 1798272342.0749307, 0, NULL, '\x28b52ffd20bb0d0400b2081b1a70576dc603d74e23053da4fd08ddff8fab56b5f3b5960750f58413b3e0391b6a3f665a68377f0acfaacbf9fdc9cd03d37c8e6f8d38f7772802752404c030548114898210f85e97163cb7a190ddeb3735cdcb069c04b6cd3fd5a8e17b35cd4b7f017cb708722ee139d9f6a506008cc30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd60b200750800d6523b225089f3131add9255604f1aa2e6761bb4471cc53c3000843c59b3c955726366e6a90134003100310009c480014141c0beed87ef9bb60fceb2a45b9cd69aea4489ca396b516c5851b1a4898ce161dfb60352260227c41ff99642751702cc525186c69c5a496387b5de1b42e8ba298ae4c3783f149ffa0f25ed4d7bc000cc6fe1e738b15831562de1e479e6ab0022ded5e9da0ce8de8e4d0bc55b7fda09cd3403367de6a66869ff3f5561dfba77653c2a64d32a4e718a63317213556b62540151fb84cefb63320e1b9b16cbd8493674948e5c146e71156f657f03eb77ddc46f3d0227a4eba63921faf62123bb110a00c9194a5c31f3c99acd292bce66dc9ea937f1634b687adcc44745d902', '\x28b52ffd603400cd0500028c2722306bac0391d50a7161a4b60731a68c504eba795c36e502fc3b481944c1030b03631c0d66d513ba326fcf458457e6f784941f21c2d1517b8e05a420af6f88dc645040e74d8bd706fb0171183020281038835d2a224c447765fdc11ebb2c59b62c426d4236296bd71b76e91ed857be635ea2124bf21445496e013869792a491ba09c84ac0407d9c65cefe4427bd7cb96aedfb0c7195d157bb72782de1901080033c44df8fa456fd934d1fc3068b0ba4750d7a9028802');
INSERT INTO public.runs VALUES ('\x83c874d33e8bff73d317074278bef5668094bae7a065e70b', 'shop/us', 'tests', 'refused', 'd3170742-78be-5dc8-ace3-85340fbc0395', NULL, 'other', NULL, 0, 0, NULL, 1798272342.0544763, 1798272342.0544763, 0, NULL, '\x28b52ffd600000fd0500624d2b24306d9c03413092044c326ccab768a221a39616322117862085ebbe7dfd0332606060000213e49187dbcf7d41a6f36b6d315ab50dad5e3ba622dbcf3a38a6ba452d50d96e2316cba0eb58635b970754f41852098ec581820182c2216034140b0ec6f3fc98f76bc9c3d6f4f97a641b53e8f96e112e7f2949d2308904806116a55112024d926fbdf4c8c38688b65bbf26a7213308ee03e3865fad45976f751a6afb0ac8b78befb99487cbb82f050500391baa6a60540435b1ccdb5906', '\x28b52ffd602d02050e00461f6026108dea012eb0365bcc64eab6816c13ad9cb080e4af0daf098b555dcfb283eb8a020000005001540053005600957951d73f9397fdef599d196e700ae722e422748dc6b5e75ae438e77aeaadc0a2b160241820047064fffecb0c43d37395b4dcf320d89e57dd6035a1e6124acd792427356f72649774a5284d27f79a916b6679224e7ae4a623354d647503c906eac7aa9ae74c51e42a281bc578c211f97ef508a71cd25e2fca4c85abff5f568223dfeb1682d90933fca2c97a64bb7cf035d80e6c3ea7a75970560dbeaae783aabf9e41b865a6120c008683028e4cfb66d68ba4e7819cc2799e233970929ac8dfd4f45a9b4e1e0ffe0c63b85ed4f49b596e156f5ba29860911b29d63308c825d9e1887c1f584a4dcf46f267b9b79eafdb14cda74990251b74917c33821c15bfb4adbf18a56e47a67fd5f6dd32e3225f4ad3895b6628cd6ae4ba7d38225f87f4bd2e61e651618b7dd34ce28b477ec1be5ecbf4afdca15ecbd3ac0796f8d523160cff761bb048306b2d8d8385c1028102002550101500e2abf0a58e11b2cca846838d5bfc866d203317c8b4871bd035150fe5d73aaec785f5435868262b36a7ac389b717ba6dec48f2da1e971131f15650b', '\x28b52ffd603a00cd0500228c2721404955071a9bedae5acf9e86626610c00b2e66451ba88cccc058b5e1772a8ae2820be625e774655e3913cf5d992fe7a4fce7100c091bc9484c09f1fa05d85301e19c33cdbb2eda0d07c380014181c015ed11f11cf4facafa8335765bb26dd9c35ac556011c7b9c698f2d3979e527016c1f275a84258b62fd346a79a044b5b328ea4094551683ae873acea8e1f551c69667dadf84d7d52e1b094ed11501080033c45df8fa475bf9b4dcfc3068b0ba4750d7b1028802');
INSERT INTO public.runs VALUES ('\x80cfa3e7f28dde4df2d70f4bbabe62e91586210be4130163', 'shop/us', 'tests', 'waiting', 'f2d70f4b-babe-5006-89fd-bc04cc58cc18', NULL, 'other', 1798272348.3527198, 0, 0, 1798272347.3527198, 1798272345.3162942, 1798272345.3162942, 0, NULL, '\x28b52ffd600b00dd0500220d2a23406d9b036d1e9b0a78c9b028d0a5ddffc23642f4002394e49bccdd97fc4ec7310c03029106230df5cf593522def7d522a449199ede1d4b0bfa471b1c4b6f7119a4bc53888542963ae6e8976e4182de3ed2c221689c8346a14148707adfae5a2d69d8da7aac0c712c62afebf45b84ba8e1869f80748ff6515692d3ac7e1b28755401aaa03db43ab842261948105801158144649289824fde5385ccd2a49dfc5f7384a43657b47010500c4006e4e07034ea2aa0151d83403', '\x28b52ffd60e501150c00169b5121306bf423a84215e2ab6ec857d4e4573837d8ee1e85cb0468dbfd6038050d05151c490047004900df4723a88352d029f8d401a2125329596a3999c93740e04060c080a000a0617ff68cfbe88748f99c944dc998265d5e4a9472e9a3c7141b55ca5cb461ffc22dc3f00a6167c2b6d1ed86a93edd80808db3fd8567bef1b74eeda3d1f673762e43c3c6f86ff35ca88f465e220c49d85abc25b79297589c2dbdb6d0f4ce2d4bb295f1470a7ffb6834a6c3e0cf51746ece3e6dd173b47598c63ad9718643bebe38408f0243c6fd48a171622310b0714247a626f29672ca5d7af15fa20a6d89bad2d28ab22949bb2d9ab4197d499c53a874ab45c796a40b5d982bcb038dc7d569c64f65b02be667e937ffed43c1c60cafd0df3e6a8dac02ff4d2060e36f1ce35ff49168d41a59d8d57144575b5682b0836b6c29eb2d0a023b3b33df5aaf5022d13914009aabf0a58e9185cc0b6dd3b08439cd824c7bb8015d53f1507eace37a5c183e84856bb20e73ca8ab319b767ea4dfcd8129a1e37f15151b6', '\x28b52ffd603a00cd0500228c2722306bac0351a52845c623d41ffc9a2790936e1e974d59a30794a80ca2e0818581310e0d66d513ba326fcf458457e6f784941f61c2d1117b8e05a420af6f88de5c7060fbc2e2b5b19e5024080e0a0c06ce58974e844c7c57d623ecb1bb925dca2ad426804d0864912febf23db0af7c4539a724ce1dd6b5c434024a42ec26e935d6523b341bc020cdf54e840d19c3f5b2e5eb2feb714657b5deec89a0e68c080033c45df8fa475bf9b4dcfc3068b0ba4750d7b1028802');
INSERT INTO public.runs VALUES ('\x397fcc782319324001a2ad7cc606a20431b2a0ef6616bc2a', 'shop/us', 'dbt-prod', 'shop.analytics.shop.broken.build.run', '01a2ad7c-c606-70a2-a85c-5cb0b712d26c', NULL, 'dbt', NULL, 0, 0, NULL, 1798272341.6121843, 1798272341.9949896, 0, NULL, '\x28b52ffd20e2fd0400228b221e6087da0668cd905853ea09bb08891c78000d02cbe3f49423522005047170c9e2047e2ca585adc2076853695518974ba90a39ca6a5b7240e00a3c67b3f55b24cb76f367f0ac8a1abfa7dc34509ae9f8d6c6b9bf80730a0983201c80630e06913818f08d8e28f0dc0504d98d7e09a3799583f3a1b6f9a7da16be11a319e9af80efd558e3089e536d1f0906008cc30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd600f01050a0086574620404df3afd940da06d0d87f90a3267a9e971db6e1a0d6ef7b2ac8c91a154571413d003c003c006ea50344b14acc1452ccbfa7020306050104ebd6bfbfeed9c89454298108468423d29a55a38419629163225b7542ebd6197a3e886e1695916e27836e4489b982f98e0a87c9bc8772cf4a7540c4d8f28822cb08211f5225bc96a4df4fa7bd90ccabfe0cc8d0ffdeb3084a498cc9e97b16211d0a2906b09063486e6b759a50d0c59e5d9db0d59ad2645bdc626a4e0a7270376f3e96b7e88d7d754683d33d8dc6a6e5f0a4346a50392b053656581fac3409194a2425010daf4d2f5f15cdabbd20fd63d377ba07b9ad10dd2c9cee691ac674fbfda42f54a78b534f74adceb04721c16dfde90efe3cd13e99664f63a7ff33f461030c0055283c528d82c5cc11b21a705e6545abb79b0c8e33938530bd0409e211344754518c', '\x28b52ffd60a303251000e6206424008fe6182eee4ff2573e6883b0d22139fd80699f5de98dd024beac87b9b882505555d584570059005e00ac7990e6d118206eb9b69e63ee4e735d2b765fc1cfe7a86b11c9e484ac0991c4e5228bacc7de5c3342a38b8d5dfd4e79a1919de4726b04ce72d1d3ee8a28deb848f8415f9de22cad2de99de677ca57adf98e958c1d6e114bbb3a00b63ad789674b5aaf859a0353db2432897475b98994acc98bcc9a48a85c92425aa4bd7a75006a9f8bed8e134f5cfb6c49231b77a55717cd1310020c6ed15c43d7d25bafe0ce71eb2bf8063769efa93734c631f79647d43eb9d28c197bd6a8ea4b7134188d4683d170441207030c0102d0b55ad78933758c64ef3dea6473d129e562a88bac8743244e59c20f7add29af2d692331c4b36fcd51ba824f28205850902af62331c4153c83004186eabef60afeb5a5b51710fed43e57cc51f06fea57cc719a5728d66ba3e70a42b6277c05617326095ec1bb0703692a782e35922a91a22e923a1c8dae19da1a4b77e2bdba803f453fd0d6a72ca75018159c1d2ee556a608cfe7614efac197a1022a2010861ccb3dc002641bf30bdcf4063db27689df4cf2aed794d83a51d8ee8be39a016036fee56cd0c7a3a001b2a816b0b4507582e520e8dccb794b4c9f2f2c3b152c39be99de50860c9b4c2a1e01910bbc94004c23cc6c1b2808c1265c9c0ef6fc2e8aebe87e338a630dc368b45ca00c');
INSERT INTO public.runs VALUES ('\xd971acbd537ace2e01a2ad7cc603609805539607c25bd094', 'shop/us', 'dbt-prod', 'shop.analytics.shop.stg_orders.build.run', '01a2ad7c-c603-7da6-b5aa-7ccfeef86a0f', NULL, 'dbt', NULL, 0, 0, NULL, 1798272341.5870047, 1798272341.737829, 0, NULL, '\x28b52ffd20bb150400b2481b1b6089dbd6f17b794861f2b6100d1a04815e8d50c24cec8682208a0b4f82e039bbb15ff26cdbcd1fc2b3aa5a7e677233b13499e35b1bcefd0d5042092580818ce22812e110e05bdd41f0dc884376abdfa334ef2a701ad636ff541b866fa5342bfd05f0cd9ab6dcc173aeed3b0106008cc30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd60d6057d120026aa7821206df3b3bc61dae32f7c3c3a25241cb41cb682eb40b8d405ac5c179c92208000ac6f006d0072007435999c633fd344744a891a5d0fb1fa7cc9cd5f775066c19f1fc9dc9c9dc10663a3cd37d2082e39e6588225c5250a5307c9424b21b7d262f2926f80c081c080014101402bfdd9336ea46b7207eb7f9df321f74422e7f42196dc44f3515fae522bfd0d6f1608b70ecc50a59be776441edd622e81cba564c6f7af255145649d8e50288d73f30dbf3cc3bf616c238f6e3e67e63ab4d218ff6538d7d148b719939f6caae80e51e91025c61a9aec4944534bd67c34e37f18fe36f278b4aaed55f404e57ab4a284283a6f28422a91a4897acabdc3649f4e43c32c59d2463a0f6b9f4669ebf8a97f1b890b3ef612aab1f5168c4f299d7da1df346e1d8bc5c2c83881279321ac378e34be4faf93988c958f23e17014702261b196280d6726de3a1afef009491314cb80ff3232761cad50288d17dad754be589c6c26145f8a28d5d49074d8509224a8126cbd6aad5242d85e8fc7d66bc68e5db02bd0cfd36ffedb48521a43b875fc6dc4daa751c07f170aa5f1331ce36f34b2c04ff68c29b3dc6f38193fb31508b2786cbd2e3a378fd3f056208f3297a4a9aaa78aa07a12bde41af2fa0bbdb6921a9f25e652724ea525a1afafd0258d3449abfe83112a2425204042640ce53c19a5f0a563985e6670d596256a742930cc55b07c95969c4034c2ad1b5474417b34855102190a0a2e606a3c9ce746fae0e8d5c36dd587cf0d114e0c58a6587681ad171e17ec87b034039978cf3fd35a6f4f0d87ed896c9530f35bf6ea711947c5dc02', '\x28b52ffd60d303ed100096e16524106de818464bd11d4b917b452d4af4438c118bfe66d8711e1bf2ca1806900a0000000e0459005e005e008d63344b6360284b69cb294cb9d33c53a9eaab778841e7802885a46c2c08197139381b6b614e2ed99850818d5ddd6e9ccca8ee98644c27be4f44e724cbaa27226861325d877cf579f1b4749c779adb8daf5a730d257ca15304ea00b7664c231e1d27b535d22086b607648ea8d0a53ca2633d1c64d6c331e38a93d11acdd1ab03ccfad85b359437c2d647c71955a8e9bcaa686ec06080b090a040708ae63962ebb4f4ea690c75be7a6f581c8ce3c1a83738e616b7240b0b1294aece5b2ed4accf22c3c5ac0b2d694473047140c0203010b135672a2f9e0a1399730b954cae29635ccc541a6b811a70e3e93ae465375e3ace26de87475b8ae174f58e6050a090304de827de87ab778681021ca1dad6ab77d792d692f615effd57cc51ef6fea57cc719ad308a4b6468f957674e5d57b4cef7bf55e73f6f49ea8776561188d746542a349821234893320a0c9144774bed31d68af2ade0fc9b246714f8724874016d2c59085e4ada1ce0ba5edbe0132201014c558f20681f6425006e07328120878018580e960e00518c870b387f08d3191ccab6b4868cd3016c50328b4cced3400de4ecf2783453f609a07b7a281e9a9bcfdaa22d84e82ce65396f8a09d4c2b27bc192e3bbf11bca92611349c523207281970bc035c24c6d032521f88c0b7466df040b4b3884de83c21194411f2dad2b03');
INSERT INTO public.runs VALUES ('\x663b00532852e50401a2ad7cc60a4d0efc57ade776fae61b', 'shop/us', 'dbt-prod', 'shop.analytics.shop.customer_value.build.run', '01a2ad7c-c60a-7f2c-87dd-167078713538', NULL, 'dbt', NULL, 0, 0, NULL, 1798272341.651085, 1798272341.800517, 0, NULL, '\x28b52ffd20bb150400b2481b1b7089dac5f17b857fd44dd80d4dd7ff47245aad490cf47dd5ff25045182e039db697e49b4ce6efe169e55d9f23b939b89a6c91cdffa70ee2fad814a8203a0962a8ce2201809dfec1082e7461cb29bfd22a5795b81d3d0b6f9a7fa34f8664a33d35f00dfcde32c87f09c6dfb5006008cc30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd6069063d1300566b7c21304df3432d1e2d3f7af0d0d12921e178138117e77c72ab253092f00f0a1a0a2a3874007000750047d3c564720ef99926a2534ac4e87a08a9cf95ccfc75872e0afefcc8e5e6ec7d34c27a2d36ca7c1f8d101dc212542029712d41d4415b6829e4565a4b56f20d1038101830202800e8a43f7bc67d34441aa21e7ce93985287d10cd551ff2e4269a8ffa72953ae96f38a344b875f04293669edb1201aec5e8d555ea949b4baaa4d47cd021557452649b9658248d33f30eaf3cc39f596c1f13cd7ccecb7de8a431fecb68aed34743592585eea55617f22623925532b4fc3d9a6a21888231e37f1afef63131d1aab257d11394ebd18a12a2e89ca108a9449236f594fb66c93e1b076651b2a41dd6f153fff6f1544b092a1443d65b303e957476853ec3b87512e662e5e330323e12fa1feb0ecafd4693f1338fc6f7e96d14bab8a3c073c911d6195738cd0256282c84b5a4d14cc55ba7e110af905421b10df82f23e3c6e9c52269ccd031cef55ec2a456456b2d89a09b0c45aa1a72c99983ae35642c138fadd78c1bab605fa09fa7dffcb78f94348e70ebfcedc3da8759c07f131649e36738c6dfe82341a14bc4cdccd3cc5e1c8fadd76f2cf9eb6233f3340defc5913e3537d5f3ea1c5a8c42d49e31e40a4ae4f045d69a9a6eb19a186c88c7f524fdf44f218ea658ab7b241d13d63e4cd201272030426314d2e003aca5f0a563c424b37db465e1065dce8ccd9729962de601039da1f11690b4f82546c15242edc9e28bbc2e03040aa8931e46af20b755a13e1fa64d17ff5118d60a1c988e132a5ac2c0615ad3122ed804c2da226460388fac68bc3d051c6dcb42982e595abce3784415ce08', '\x28b52ffd608105ed150026ac8325006fca03aef8c168ac07c7c1caeab61c30899977fc2fed27fc09effe8b18dedcffffffbf1779007c007b00aea76be9adfe6fe7b8b5fff308e671401cef1110a7692c0fa55920c701352ee2601ae39ac32c8c4790eb5ad9edfffcd1381af73c9ee5715ca3f479b4c9489e161767b6f9d0c844b7f8fbbdb242297b49a55e54a480b95678eb6b2a7ada7d41c51b150b4fb4bf539cadb625f508f27b657f07f98e55c612c7088d4e295b83324f6b244fbcb28527badd2bb72d2924b104dcb7e668f93f6f58507870b02e369458c2ff790441214f755febffdc718a738af377026c75ae14704b5aaf9d9ca4511d242e0fc9d4c640e4a3419cd8689007954d52877b9c53fd9d805a78b1dd71628a6be19694b27157ea9f01f94264a101c2e121c131a07a5a4a5e56adecae124b311d99808203aa4bb3bfc8fb5e782a534746ad3299c09500060606009801d3d78e5bb39aeba4e24a2e4d5bbba4b824b10a67c995f6bd7015d953cb9e5ac8f6ac54d557bad29502988e4ce74a3386d4460bc2ba27845b5208d964db0a6a8221217280305dab759d3853a62117c769ea5c6619efb9bffb33effecd2fd13ff7e6bd4eb15e4bc15b5d149efeef2dfbc2feef35d13f175dd67bcffddddfa9851e45ef044bacea646afff75cff73a66938a00a4fa55256152daa22694101a46b9eb6c69647f1fa673c67d83b76219975e13c5d895a653203462d5430bb98e16bb1c4952673294020101484242b3b6418d4c8cbf830b81d061ca439714ee8409a5c787dff2611cc80ee074c5447ba972122455220ab01106e40141834ec002f31d8584cf006a3348058c43fbc90f12c0963e0f20b1418bdea010fb867fcbcc35a958636e7b8b8090b1099d21aff86aeade7fda555419a1d082ff722df1418c8c562576993c797c3379447864d402a2e02221778e900645598e9365012828f71811aec9b7661af43e83d2a1a6b1a46a3e52a65');
INSERT INTO public.runs VALUES ('\x99040bff165ec1a901a2ad7cc60981b3f52dfa0111b6d04d', 'shop/us', 'dbt-prod', 'shop.analytics.shop.attainment.build.run', '01a2ad7c-c609-7430-9585-4a0a5e60b084', NULL, 'dbt', NULL, 0, 0, NULL, 1798272341.6270695, 1798272341.7682965, 0, NULL, '\x28b52ffd20bb150400b2481b1b6089dbd6f17b394f133326100d1a04815e6d6b83c2f88082208a0b0f72e0399b693fe45966377f09cfaa4bf97dc9cd04d35c8e6f6d38f7a7504a6860008a5420850c8212e07bdd39f0dc884376afdf93342f2b701ad836ff549b86ef95342ffd05f0dd1a46b983e764db770206008cc30c91b3a3aa0646455013cbbc9d65', '\x28b52ffd60ff057d120026aa7821304df4432da2ed6e37e8d788b4357f648c01b57efec094254964d80b060e06063870006d0071005341d89e2a9a2a9d33b9ca92d498c4976cff3a549b057f8e667373f63e1a2142e862b5df4723ac15d74a90a614f894b60e1e4b6c25c8146bf2926f80c081c080014101402bfdd933eea35d5453c17faedca5179f4caab924490569a24975e64bb5d2cf70bb40b803e1a62a6da3db110175d23919ba98d6ea9cebe78cc9793a22a134cef61b7ef985bf6d9c3e1a6d3fe7e63ab4d218ff5d3c17eaa36b6d34c6399dfd4baabd99e2732e25b1cae494f4ff3733fe88e16f1f8d462fc6fd92aee2649f989c3149e82ec958679af5ad64c17f9aecf469b0cd9267eda32b73012c6151264be9ec4b7d6bdd81141fd96ff8bb40dc6ca38722f93ae35074b6cfb08de7eccbd138ffe27a46306d3284e3d611e851c048026bee298c8722ef400c7f7864d604c561c07f17193f5027124ae3857617198659adb9fac9f9f294b4e75264dc13a495c55fde8f992db2b71a7ccc078dc78e33193fce825da17ea67ef3df3e94d218c21de86f1f8e135905fc5791501affc2317e461f8a4e1c8f1d673a71c82ae374de22b3628a51c9b4dc5da2b379f27f51263169d2c5171b6c8e3245e3b39fd43d9d114a4895f4a3e1389155da711c317ffb7850b2081364b91624204042430c9df842a5f0e531829a99c2dabaac23d42231ed1019230041720ae7c269038076072085948ae062c20bb0e8306800f5207a13d8960cfe7ca465bac620ca1ca05480ddc7b4a640b8501308638b90c5701e59d17a7b2a70b49d8530bc6459e21d3723aae046', '\x28b52ffd60aa04ed1200a6657124106ff506ec3f0c3e235b4e4758fb43fa64d375b87d270dadfad552280d58140000001c0e670068006700d0f334506387f7a0f71a0a63891e2762bc87c338e6b987591886447cbba2cf0d72032d7279da894b6c9c03390eb7309a86732ccfe4a6c68c4c7c0b37f6cb2a93a29754debb721aff953bd1afa0a247c5aa0f971bcf6a2df772322462bf2cb717f1c7ca56095b040907060b0a56c54bb2427083fc2030b0937ea7dc203f4f794f795ee9b52d21bd9ced74f2244d3f475c20c9b4631c12728e2736ce014de9e4745ee33dcd8d012695bcd28f5395702abd9c148ddf93db45c4078f830406858502b688f84e9c4e6f6ef06dfccb0db243cc2b7bc691ebb44278c4328e486f63c51185231156552bf108bb917d4f6c7ce55900ebcb5ba2ad6259abb0ef579d14cb7e6aaa2f158150f018209838bdb7a76a27d3c8e579183d2d939b9394ae994cc331248d7859ab3e5ce797752f67242b84f4de365adc200717103273631a646ecced356e0b0412714f623ba524af2eaa4edc205cfeaadc20642097e5944d544a62e900eb8767159279ff53dbc08d0118c87b57d754273708d9c6ea36c812c3689ca8aa93d29455458a56e40c08886edbc9df6a31243ab70bc802ec0338201014e220240fa70078018c0ca3028e13431895161dc40b64c61c4934bcccb08501d01d45e4b6e3f8dea217a4d1869f799b7ca6083c13b18005e45fe386c9b471c3044b07ac2e90a600518e06f9929e81b42377826ba95b51356976145eae8b7c5360a02d163b4a9b3cbe1bde50960c9b4a2a1e01910bcb96f04978a024049f718118ec9bbb70d721f41e95c74a86a9a265b865');
INSERT INTO public.samples VALUES (29971205, 18, 0, 0, 16);
INSERT INTO public.tallies VALUES ('probes_total', '', 0, 1, 1798272341.5013971);
INSERT INTO public.tallies VALUES ('skipped', 'shop/us', 0, 2, 1798272341.9766004);
INSERT INTO public.tallies VALUES ('skipped_total', 'shop/us', 0, 2, 1798272341.9766004);
INSERT INTO public.tallies VALUES ('received_total', 'dbt', 0, 14, 1798272342.023552);
INSERT INTO public.tallies VALUES ('pending', 'shop/us', 0, 16, 1798272342.110449);
INSERT INTO public.tallies VALUES ('received_total', 'other', 0, 4, 1798272342.110449);
INSERT INTO public.tallies VALUES ('rejected', '', 0, 1, 1798272342.1398149);
INSERT INTO public.tallies VALUES ('rejected_total', 'other', 0, 1, 1798272342.1398149);
INSERT INTO public.tallies VALUES ('delivered', 'shop/us', 19464, 2, 1798272343.6294303);
INSERT INTO public.tallies VALUES ('delivered_total', 'shop/us', 19464, 2, 1798272343.6294303);
INSERT INTO public.tallies VALUES ('pending', 'shop/us', 19464, -2, 1798272343.6294303);
INSERT INTO public.tallies VALUES ('delivered', 'shop/us', 19449, 11, 1798272344.0891445);
INSERT INTO public.tallies VALUES ('delivered_total', 'shop/us', 19449, 11, 1798272344.0891445);
INSERT INTO public.tallies VALUES ('pending', 'shop/us', 19449, -11, 1798272344.0891445);
INSERT INTO public.tallies VALUES ('delivered', 'shop/us', 19461, 2, 1798272344.3583522);
INSERT INTO public.tallies VALUES ('delivered_total', 'shop/us', 19461, 2, 1798272344.3583522);
INSERT INTO public.tallies VALUES ('failed', 'shop/us', 19461, 1, 1798272344.3583522);
INSERT INTO public.tallies VALUES ('failed_total', 'shop/us', 19461, 1, 1798272344.3583522);
INSERT INTO public.tallies VALUES ('pending', 'shop/us', 19461, -3, 1798272344.3583522);
INSERT INTO public.tallies VALUES ('pending', 'shop/us', 19441, 1, 1798272345.3239527);
INSERT INTO public.tallies VALUES ('received_total', 'other', 19441, 1, 1798272345.3239527);
INSERT INTO public.usage VALUES (499520, 'shop/us', 'dbt', 6, 17, 19);
INSERT INTO public.usage VALUES (499520, 'shop/us', 'other', 5, 2, 14);
SELECT pg_catalog.setval('public.deletions_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 20, true);
SELECT pg_catalog.setval('public.operations_id_seq', 1, true);
ALTER TABLE ONLY public.bridge_version
    ADD CONSTRAINT bridge_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.catalog_entries
    ADD CONSTRAINT catalog_entries_pkey PRIMARY KEY (key, destination);
ALTER TABLE ONLY public.compatibility
    ADD CONSTRAINT compatibility_pkey PRIMARY KEY (oldest_release);
ALTER TABLE ONLY public.deletions
    ADD CONSTRAINT deletions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.destinations
    ADD CONSTRAINT destinations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.ledger_column_links
    ADD CONSTRAINT ledger_column_links_pkey PRIMARY KEY (source_key, target_key, job_id);
ALTER TABLE ONLY public.ledger_datasets
    ADD CONSTRAINT ledger_datasets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_jobs
    ADD CONSTRAINT ledger_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_runs
    ADD CONSTRAINT ledger_runs_pkey PRIMARY KEY (job_id, id);
ALTER TABLE ONLY public.ledger_table_links
    ADD CONSTRAINT ledger_table_links_pkey PRIMARY KEY (source_id, target_id, job_id);
ALTER TABLE ONLY public.ledger_uses
    ADD CONSTRAINT ledger_uses_pkey PRIMARY KEY (dataset_id, writes, job_id);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.processes
    ADD CONSTRAINT processes_pkey PRIMARY KEY (destination, id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (minute);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (name, subject, shard);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (hour, destination, producer);
CREATE INDEX catalog_entries_by_state ON public.catalog_entries USING btree (destination, state);
CREATE INDEX catalog_entries_due ON public.catalog_entries USING btree (destination, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX deletions_due ON public.deletions USING btree (destination, due_at);
CREATE INDEX deletions_of_operation ON public.deletions USING btree (operation_id, destination);
CREATE INDEX events_by_job ON public.events USING btree (job_key, received_at, id);
CREATE INDEX events_by_state ON public.events USING btree (state, received_at, id);
CREATE INDEX events_by_time ON public.events USING btree (received_at, id);
CREATE UNIQUE INDEX events_content ON public.events USING btree (digest, destination);
CREATE INDEX events_of_run ON public.events USING btree (run_key, state);
CREATE INDEX events_replaying ON public.events USING btree (replay_id, destination) WHERE (replay_id IS NOT NULL);
CREATE INDEX events_waiting ON public.events USING btree (destination, changed_at) WHERE (state = 'pending'::text);
CREATE INDEX ledger_column_links_by_job ON public.ledger_column_links USING btree (job_id, source_id, target_id);
CREATE INDEX ledger_column_links_by_target ON public.ledger_column_links USING btree (target_key, source_key);
CREATE INDEX ledger_datasets_by_downstream ON public.ledger_datasets USING btree (downstream, id);
CREATE INDEX ledger_datasets_by_name ON public.ledger_datasets USING btree (sort_name, id);
CREATE INDEX ledger_datasets_by_project ON public.ledger_datasets USING btree (project, sort_name, id);
CREATE INDEX ledger_datasets_by_short_name ON public.ledger_datasets USING btree (short_name);
CREATE INDEX ledger_datasets_by_system ON public.ledger_datasets USING btree (system, sort_name, id);
CREATE INDEX ledger_table_links_by_job ON public.ledger_table_links USING btree (job_id, source_id, target_id);
CREATE INDEX ledger_table_links_by_target ON public.ledger_table_links USING btree (target_id, source_id);
CREATE INDEX ledger_uses_by_job ON public.ledger_uses USING btree (job_id);
CREATE INDEX operations_running ON public.operations USING btree (id) WHERE (state = 'running'::text);
CREATE INDEX runs_amended ON public.runs USING btree (amended_by) WHERE (amended_by IS NOT NULL);
CREATE INDEX runs_due ON public.runs USING btree (destination, taken, lane, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX runs_idle ON public.runs USING btree (last_received_at) WHERE (due_at IS NULL);
CREATE INDEX runs_tried ON public.runs USING btree (destination, tried_at) WHERE (tried_at IS NOT NULL);
