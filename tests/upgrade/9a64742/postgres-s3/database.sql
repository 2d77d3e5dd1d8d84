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
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.likenesses (
    prediction_id character varying NOT NULL,
    band integer NOT NULL,
    hash character varying NOT NULL
);
CREATE TABLE public.loose_photos (
    key character varying NOT NULL,
    erase_after timestamp without time zone NOT NULL
);
CREATE TABLE public.predictions (
    number bigint NOT NULL,
    id character varying NOT NULL,
    created_at timestamp without time zone NOT NULL,
    week character varying NOT NULL,
    model_name character varying NOT NULL,
    model_version character varying NOT NULL,
    status character varying NOT NULL,
    predicted character varying NOT NULL,
    delete_hash character varying NOT NULL,
    install character varying,
    region character varying,
    state character varying,
    photo_key character varying,
    photo_group character varying,
    suggested_label character varying,
    how_known character varying,
    label character varying,
    reviewer character varying,
    consented boolean,
    reviewed_at timestamp without time zone,
    result json NOT NULL
);
CREATE SEQUENCE public.predictions_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.predictions_number_seq OWNED BY public.predictions.number;
CREATE TABLE public.reviewers (
    name character varying NOT NULL,
    token_hash character varying NOT NULL,
    created_at timestamp without time zone NOT NULL,
    revoked_at timestamp without time zone
);
ALTER TABLE ONLY public.predictions ALTER COLUMN number SET DEFAULT nextval('public.predictions_number_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.likenesses VALUES ('a3ab4b9661a76939cf61688f5f8dd0df', 37523, '3231696531de9293');
INSERT INTO public.likenesses VALUES ('a3ab4b9661a76939cf61688f5f8dd0df', 78302, '3231696531de9293');
INSERT INTO public.likenesses VALUES ('a3ab4b9661a76939cf61688f5f8dd0df', 158053, '3231696531de9293');
INSERT INTO public.likenesses VALUES ('a3ab4b9661a76939cf61688f5f8dd0df', 209457, '3231696531de9293');
INSERT INTO public.likenesses VALUES ('485b4853cab6b1ba101a31d54b0d0f26', 14361, '989bc3cf9b743819');
INSERT INTO public.likenesses VALUES ('485b4853cab6b1ba101a31d54b0d0f26', 105332, '989bc3cf9b743819');
INSERT INTO public.likenesses VALUES ('485b4853cab6b1ba101a31d54b0d0f26', 181199, '989bc3cf9b743819');
INSERT INTO public.likenesses VALUES ('485b4853cab6b1ba101a31d54b0d0f26', 235675, '989bc3cf9b743819');
INSERT INTO public.likenesses VALUES ('b277e531f5c3de6b3a2e450a61d42a1d', 13165, '52364c834dda336d');
INSERT INTO public.likenesses VALUES ('b277e531f5c3de6b3a2e450a61d42a1d', 85466, '52364c834dda336d');
INSERT INTO public.likenesses VALUES ('b277e531f5c3de6b3a2e450a61d42a1d', 150659, '52364c834dda336d');
INSERT INTO public.likenesses VALUES ('b277e531f5c3de6b3a2e450a61d42a1d', 217654, '52364c834dda336d');
INSERT INTO public.predictions VALUES (2, '485b4853cab6b1ba101a31d54b0d0f26', '2027-01-04 19:30:06.810845', '2027-W01', 'teacher', 'caa6634ed357', 'confident', 'fleas', '138f3aa364cd2e98b02fcb52f15b146bd9c5a4fbeffc61c4b84cd306b88c1943', NULL, 'GB', 'waiting', '485b4853cab6b1ba101a31d54b0d0f26-d1cf018a.jpg', 'a3ab4b9661a76939cf61688f5f8dd0df', NULL, NULL, NULL, NULL, true, NULL, '{"fleas": 0.947}');
INSERT INTO public.predictions VALUES (4, '4281c6c4da9250f23d78a813b545bf81', '2027-01-04 19:30:06.920825', '2027-W01', 'teacher', 'caa6634ed357', 'confident', 'fleas', 'f3af4fe50c4061b972625673b133de32d3b59072da0884cfc70834f9e98cc084', NULL, 'US', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"fleas": 0.947}');
INSERT INTO public.predictions VALUES (1, 'a3ab4b9661a76939cf61688f5f8dd0df', '2027-01-04 19:30:06.709333', '2027-W01', 'teacher', 'caa6634ed357', 'confident', 'fleas', '4b879107792521aa60d6af2b4350165d662178d523a5986d14391896e1e512a5', '9dbcc9eb7fc778b2', NULL, 'approved', 'a3ab4b9661a76939cf61688f5f8dd0df-d970c579.jpg', 'a3ab4b9661a76939cf61688f5f8dd0df', 'fleas', 'saw_it', 'fleas', 'active', true, '2027-01-04 19:30:06.939256', '{"fleas": 0.947}');
INSERT INTO public.predictions VALUES (3, 'b277e531f5c3de6b3a2e450a61d42a1d', '2027-01-04 19:30:06.861149', '2027-W01', 'teacher', 'caa6634ed357', 'confident', 'fleas', '0b40990964e14bb04cc13b8532ee2eee71e63d0e63be2b6c4cbcf4dd46663c12', '936efb96a05e0afb', 'AU', 'rejected', 'b277e531f5c3de6b3a2e450a61d42a1d-5e761bba.jpg', 'b277e531f5c3de6b3a2e450a61d42a1d', NULL, NULL, NULL, 'active', true, '2027-01-04 19:30:06.956628', '{"fleas": 0.947}');
INSERT INTO public.reviewers VALUES ('active', '96f3c5231e1fb15a4a2e7c8ee9316ce731c3b6a341ee7e5b03d8f956d44ddf22', '2027-01-04 19:30:04.548929', NULL);
INSERT INTO public.reviewers VALUES ('revoked', '984d95d2d88ce509c0a0bfad62aebb3aaf799a53018eb74566d132a4f86b1a9d', '2027-01-04 19:30:05.432459', '2027-01-04 19:30:06.410551');
SELECT pg_catalog.setval('public.predictions_number_seq', 4, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.likenesses
    ADD CONSTRAINT likenesses_pkey PRIMARY KEY (prediction_id, band);
ALTER TABLE ONLY public.loose_photos
    ADD CONSTRAINT loose_photos_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.predictions
    ADD CONSTRAINT predictions_id_key UNIQUE (id);
ALTER TABLE ONLY public.predictions
    ADD CONSTRAINT predictions_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.reviewers
    ADD CONSTRAINT reviewers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.reviewers
    ADD CONSTRAINT reviewers_token_hash_key UNIQUE (token_hash);
CREATE INDEX ix_likenesses_band ON public.likenesses USING btree (band);
CREATE INDEX predictions_age ON public.predictions USING btree (state, created_at);
CREATE INDEX predictions_by_install ON public.predictions USING btree (install, state);
CREATE INDEX predictions_by_label ON public.predictions USING btree (label, state);
CREATE INDEX predictions_by_predicted ON public.predictions USING btree (predicted, state);
CREATE INDEX predictions_by_region ON public.predictions USING btree (region, state);
CREATE INDEX predictions_by_week ON public.predictions USING btree (week, state);
CREATE INDEX predictions_group ON public.predictions USING btree (photo_group);
CREATE INDEX predictions_queue ON public.predictions USING btree (state, number);
ALTER TABLE ONLY public.likenesses
    ADD CONSTRAINT likenesses_prediction_id_fkey FOREIGN KEY (prediction_id) REFERENCES public.predictions(id) ON DELETE CASCADE;
