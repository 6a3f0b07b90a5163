mkdir -p clicks/year=2012/month=3/day=10 downloaded
printf '%s\t%s\t%s\t%s\t%s\t%s\n' 10:00 ann /home Austin TX US | tee downloaded/a >clicks/year=2012/month=3/day=10/a
echo "STORE (LOAD 'hdfs://namenode:8020/logs') INTO '/user/ann/copy';" >script.pig
