-- warehouse.sql as a failed load leaves it: the flag is set, and the first sales of day 1 are committed.
create table job_status (recover integer not null, next_day integer not null, last_error text);
insert into job_status values (1, 1, 'The connection was lost.');

create table sales (id integer, day integer, product text, amount real);
insert into sales values (101, 1, 'coffee', 22.5), (102, 1, 'cocoa', 17.5), (103, 1, 'juice', 12.5);
