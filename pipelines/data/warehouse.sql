-- The target of recoverable-load.yaml.
create table job_status (recover integer not null, next_day integer not null, last_error text);
insert into job_status values (0, 1, null);

-- With no primary key, nothing but the job itself keeps duplicates out.
create table sales (id integer, day integer, product text, amount real);
